"""iree, which compiles each model for this machine's CPU."""

import importlib.metadata
from typing import Any

import iree.compiler
import iree.runtime
import numpy as np
import onnx
from iree.compiler import ir
from iree.compiler.extras.onnx_importer import ModelInfo, NodeImporter

from assay_worker.adapters.array_runtime import ArrayRuntime, numpy_type
from assay_worker.adapters.python import Run
from assay_worker.runtime import Runtime

FUNCTION = "main"
FLAGS = [
    "--iree-llvmcpu-target-cpu=host",
    "--iree-input-demote-f64-to-f32=false",  # By default it gives up that accuracy on purpose.
    "--mlir-disable-threading",  # Workers share the cores.
]


def to_mlir(model: onnx.ModelProto) -> str:
    typed = onnx.shape_inference.infer_shapes(model, data_prop=True)
    typed.graph.name = FUNCTION
    info = ModelInfo(typed)
    module = info.create_module(context=ir.Context()).operation
    NodeImporter.define_function(info.main_graph, module).import_all()
    return str(module)


def with_sign_of(declared: Any, result: Any) -> Any:
    """IREE's integers are only bits, which come back as signed."""
    array = np.array(result)
    is_unsigned = declared.kind == "u" and array.dtype == np.dtype(f"i{declared.itemsize}")
    return array.view(declared) if is_unsigned else array


def load(model: onnx.ModelProto) -> Run:
    program = iree.compiler.compile_str(to_mlir(model), target_backends=["llvm-cpu"], extra_args=FLAGS)
    function = iree.runtime.load_vm_flatbuffer(program, driver="local-sync")[FUNCTION]
    types = list(map(numpy_type, model.graph.output))

    def run(arrays: list[Any]) -> list[Any]:
        results = function(*arrays)
        return list(map(with_sign_of, types, results if len(types) > 1 else [results]))

    return run


def open_runtime(_argument: str) -> Runtime:
    runtime = ArrayRuntime("iree", importlib.metadata.version("iree-base-compiler"), load)
    runtime.description["seconds_per_case"] = "0.6"
    return runtime
