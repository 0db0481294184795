"""mnn, through its converter, on the CPU at its high precision."""

import importlib
import tempfile
from pathlib import Path
from typing import Any

import MNN
import numpy as np
import onnx

from assay_worker.adapters.array_runtime import ArrayRuntime, fed_inputs, numpy_type, require_types
from assay_worker.adapters.python import Run
from assay_worker.runtime import BackendError, Runtime, UnsupportedError

# The converter itself. Its wrapper, MNN.tools, installs a package that reports usage to its maker.
converter = importlib.import_module("_tools")
# The types in which MNN holds those of ONNX.
HELD_AS = {"float32": np.float32, "int32": np.int32, "int64": np.int32, "bool": np.int32}


def to_variable(array: Any) -> Any:
    held = array.astype(HELD_AS[array.dtype.name], order="C")
    if not array.size or not np.array_equal(held, array, equal_nan=True):
        raise UnsupportedError("other", "Assay cannot pass an empty tensor, or integers past 32 bits, to MNN")
    kind = MNN.expr.float if held.dtype == np.float32 else MNN.expr.int
    return MNN.expr.const(held, list(array.shape), MNN.expr.NCHW, kind)


def to_array(variable: Any, declared: Any) -> Any:
    if variable.data_format == MNN.expr.NC4HW4:
        variable = MNN.expr.convert(variable, MNN.expr.NCHW)
    if 0 in variable.shape:  # There is nothing to read.
        return np.empty(variable.shape, declared)
    array = np.array(variable.read()).reshape(variable.shape)
    return array.astype(declared) if array.dtype == HELD_AS[declared.name] else array


def load(model: onnx.ModelProto) -> Run:
    graph = model.graph
    require_types(graph, "MNN", lambda dtype: dtype.name in HELD_AS)
    names = [[value.name for value in values] for values in (fed_inputs(graph), graph.output)]
    with tempfile.TemporaryDirectory() as folder:
        source, converted = Path(folder, "model.onnx"), Path(folder, "model.mnn")
        source.write_bytes(model.SerializeToString())
        converter.mnnconvert(["mnnconvert", "-f", "ONNX", "--modelFile", str(source), "--MNNModel", str(converted)])
        if not converted.exists():
            raise BackendError("MNN's converter wrote no model")
        module = MNN.nn.load_module_from_file(str(converted), *names, precision_mode=MNN.expr.PrecisionMode.High)

    def run(arrays: list[Any]) -> list[Any]:
        if not (results := module.forward(list(map(to_variable, arrays)))):
            raise BackendError("MNN returned no outputs")
        return list(map(to_array, results, map(numpy_type, graph.output)))

    return run


def open_runtime(_argument: str) -> Runtime:
    return ArrayRuntime("mnn", MNN.version(), load)
