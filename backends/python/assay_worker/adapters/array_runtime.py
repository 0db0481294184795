"""The common part of the adapters whose runtime loads a model and then maps NumPy arrays to NumPy arrays."""

from collections.abc import Callable, Sequence
from typing import Any

import onnx

from assay_worker.adapters.python import Run, StandardModel
from assay_worker.runtime import PreparedModel, Tensor, UnsupportedError, calling_backend


def fed_inputs(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    constants = {constant.name for constant in graph.initializer}
    return [value for value in graph.input if value.name not in constants]


def numpy_type(value: onnx.ValueInfoProto) -> Any:
    return onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)


def require_types(graph: onnx.GraphProto, runtime: str, can_pass: Callable[[Any], bool]) -> None:
    """Refuses a model with an input or output that the runtime's Python interface has no arrays for."""
    for value in [*fed_inputs(graph), *graph.output]:
        if not can_pass(dtype := numpy_type(value)):
            raise UnsupportedError("dtype", f"Assay cannot pass {dtype} tensors to or from {runtime}")


class ArrayRuntime:
    def __init__(
        self, name: str, version: str, load: Callable[[onnx.ModelProto], Run], takes_encoded_values: bool = False
    ) -> None:
        self._load = load
        self.name = name
        self.description = {"version": version, "device": "CPU"}
        self.native_ops: list[str] = []
        self.takes_encoded_values = takes_encoded_values

    def prepare(self, onnx_model: bytes, sample_inputs: list[Tensor]) -> PreparedModel:
        model = onnx.ModelProto.FromString(onnx_model)
        with calling_backend():
            loaded = self._load(model)

        def run(inputs: list[Any]) -> Sequence[object]:
            # An interpreter meets a node that it lacks only when it gets there.
            with calling_backend(declines=(NotImplementedError,)):
                return loaded(inputs)

        return StandardModel(onnx_model, run)
