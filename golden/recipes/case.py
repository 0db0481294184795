"""One node, its inputs, and the framework that computes its outputs."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import tensorflow as tf
import torch
from onnx import helper, numpy_helper

from recipes.inputs import Array, Input

OWN_DOMAIN = "ai.assay"
OWN_OPERATORS = {"SpaceToBatchNd", "BatchToSpaceNd", "Stack", "LSTMCell"}
FLOATS = (np.float32, np.float64, np.float16, ml_dtypes.bfloat16)
# The order in which a thread pool adds would depend on the machine.
torch.set_num_threads(1)


@dataclass(frozen=True)
class Framework:
    source: str
    to_tensor: Callable[[Array], Any]
    to_array: Callable[[Any], Array]


PYTORCH = Framework(f"PyTorch {torch.__version__.split('+')[0]}", torch.tensor, lambda tensor: tensor.numpy(force=True))
TENSORFLOW = Framework(f"TensorFlow {tf.__version__}", tf.constant, np.asarray)


def value_info(name: str, array: Array) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)


@dataclass
class Case:
    """Input 0 is given at run time and the others are initializers, which keeps a case to few files."""

    op: str
    name: str
    inputs: Sequence[Input | None]
    attributes: dict[str, Any]
    framework: Framework | None = None  # Without one, ONNX Runtime runs the model itself.
    compute: Callable[..., Any] = lambda: ()
    opset: int = 21
    rounds_to: Any = None  # The type of its float outputs, if not that of its first float input.
    functions: list[onnx.FunctionProto] = field(default_factory=list)
    microsoft_outputs: int = 0  # If not 0, the operator is of that domain, and the node has this many outputs.

    def at_opset(self, opset: int) -> "Case":
        self.opset = opset
        return self

    def giving(self, dtype: Any) -> "Case":
        self.rounds_to = dtype
        return self

    def save(self, folder: Path) -> None:
        random = np.random.default_rng(zlib.crc32(f"{self.op}/{self.name}".encode()))
        inputs = {f"x{i}": draw(random) for i, draw in enumerate(self.inputs) if draw is not None}
        if self.framework is None:
            outputs = self._run_on_onnxruntime(inputs)
            record = {"source": f"ONNX Runtime {onnxruntime.__version__}"}
        else:
            outputs = self._compute(self.framework, list(inputs.values()))
            record = {"source": self.framework.source, "computed_in": "float64"}

        model = self._model(inputs, [value_info(f"y{i}", output) for i, output in enumerate(outputs)])
        helper.set_model_props(model, {f"{OWN_DOMAIN}.{key}": value for key, value in record.items()})
        onnx.checker.check_model(model, full_check=True)
        data = folder / "test_data_set_0"
        data.mkdir(parents=True)
        onnx.save_model(model, folder / "model.onnx")
        onnx.save_tensor(numpy_helper.from_array(inputs["x0"], "x0"), data / "input_0.pb")
        for i, output in enumerate(outputs):
            onnx.save_tensor(numpy_helper.from_array(output, f"y{i}"), data / f"output_{i}.pb")

    def _compute(self, framework: Framework, inputs: list[Array]) -> list[Array]:
        widened = [array.astype(np.float64) if array.dtype in FLOATS else array for array in inputs]
        result = self.compute(*map(framework.to_tensor, widened))
        outputs = [framework.to_array(tensor) for tensor in (result if isinstance(result, tuple | list) else [result])]
        if any(output.dtype == np.float32 for output in outputs):
            raise TypeError(f"{self.op}/{self.name} was computed in float32")
        dtype = self.rounds_to or next((array.dtype for array in inputs if array.dtype in FLOATS), None)
        return [output.astype(dtype) if output.dtype == np.float64 else output for output in outputs]

    def _run_on_onnxruntime(self, inputs: dict[str, Array]) -> list[Array]:
        count = self.microsoft_outputs or len(onnx.defs.get_schema(self.op, self.opset).outputs)
        model = self._model(inputs, [helper.make_empty_tensor_value_info(f"y{i}") for i in range(count)])
        session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
        return list(session.run(None, {"x0": inputs["x0"]}))

    def _model(self, inputs: dict[str, Array], outputs: list[onnx.ValueInfoProto]) -> onnx.ModelProto:
        domain = self.functions[0].domain if self.functions else OWN_DOMAIN if self.op in OWN_OPERATORS else ""
        domain = "com.microsoft" if self.microsoft_outputs else domain
        names = [f"x{i}" if f"x{i}" in inputs else "" for i in range(len(self.inputs))]
        op_type = self.op.removeprefix("com.microsoft.")
        node = helper.make_node(op_type, names, [output.name for output in outputs], domain=domain, **self.attributes)
        constants = [numpy_helper.from_array(array, name) for name, array in inputs.items() if name != "x0"]
        graph = helper.make_graph([node], self.name, [value_info("x0", inputs["x0"])], outputs, constants)
        opsets = [helper.make_opsetid("", self.opset)] + ([helper.make_opsetid(domain, 1)] if domain else [])
        return helper.make_model(graph, opset_imports=opsets, functions=self.functions, ir_version=10)


def pytorch(op: str, name: str, compute: Callable[..., Any], *inputs: Input | None, **attributes: Any) -> Case:
    """`compute` gets the inputs that are there, floats as float64."""
    return Case(op, name, inputs, attributes, PYTORCH, compute)


def tensorflow(op: str, name: str, compute: Callable[..., Any], *inputs: Input | None, **attributes: Any) -> Case:
    return Case(op, name, inputs, attributes, TENSORFLOW, compute)


def onnx_runtime(op: str, name: str, *inputs: Input | None, **attributes: Any) -> Case:
    return Case(op, name, inputs, attributes)


def microsoft(op: str, name: str, outputs: int, *inputs: Input | None, **attributes: Any) -> Case:
    return Case(op, name, inputs, attributes, microsoft_outputs=outputs)


def single(value: float) -> float:
    """A float attribute as the file holds it."""
    return float(np.float32(value))
