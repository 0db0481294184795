"""openvino[,device=...][,accuracy=...]."""

import io
import sys
from typing import Any

import numpy as np

from assay_worker.arrays import Array, run_on_arrays, to_array, to_tensor
from assay_worker.onnx_messages import onnx
from assay_worker.options import choose
from assay_worker.runtime import AdapterError, PreparedModel, Runtime, Tensor, UnsupportedError

# Importing openvino would import its model converter, which reports each import to its maker over the network.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]

import openvino  # noqa: E402

from assay_worker.adapters import openvino_ops  # noqa: E402

ACCURACIES: dict[str, dict[str, str]] = {
    # By default a CPU with bf16 computes in that, a GPU in f16, and both may quantize activations.
    "full": {"INFERENCE_PRECISION_HINT": "f32", "EXECUTION_MODE_HINT": "ACCURACY"},
    "default": {},
}
WIDE_INTEGERS = {"i64": onnx.TensorProto.INT64, "u32": onnx.TensorProto.UINT32, "u64": onnx.TensorProto.UINT64}


def require_native_types(graph: onnx.GraphProto, inputs: list[Tensor]) -> None:
    """OpenVINO computes f64 in f32 and wide integers in i32, by design. Shapes and indices lose nothing by it."""
    outputs = {value.type.tensor_type.elem_type for value in graph.output}
    if onnx.TensorProto.DOUBLE in outputs or any(tensor.type == "f64" for tensor in inputs):
        raise UnsupportedError("dtype", "OpenVINO computes f64 in f32")
    narrow = np.iinfo(np.int32)
    for tensor in inputs:
        if tensor.type not in WIDE_INTEGERS:
            continue
        values = to_array(tensor)
        if WIDE_INTEGERS[tensor.type] in outputs or np.any((values < narrow.min) | (values > narrow.max)):
            raise UnsupportedError("dtype", f"OpenVINO computes {tensor.type} in i32")


def from_openvino(tensor: Any) -> Tensor:
    if tensor.element_type == openvino.Type.bf16:
        return Tensor("bf16", tuple(tensor.shape), tensor.data.tobytes())
    return to_tensor(tensor.data)


class Request:
    def __init__(self, compiled: Any, names: list[str]) -> None:
        self._request = compiled.create_infer_request()
        # An input that nothing reads may have been dropped.
        self._ports = [next((port for port in compiled.inputs if name in port.names), None) for name in names]

    def __call__(self, inputs: list[Tensor]) -> list[Tensor]:
        return run_on_arrays(self._run, inputs)

    def _run(self, arrays: list[Array]) -> list[Tensor]:
        for port, array in zip(self._ports, arrays, strict=True):
            if port is None:
                continue
            shape = openvino.Shape(array.shape)
            shared = [array, shape, port.element_type] if array.size else [port.element_type, shape]
            self._request.set_tensor(port, openvino.Tensor(*shared))
        # infer() would convert the outputs too, and knows no bf16.
        self._request.start_async()
        self._request.wait()
        return [from_openvino(tensor) for tensor in self._request.output_tensors]


class OpenVino:
    def __init__(self, device: str, accuracy: str) -> None:
        self._core = openvino.Core()
        self._core.add_extension(openvino_ops.extensions())
        self._device = device
        self._settings = dict(choose("accuracy", accuracy, ACCURACIES))
        try:
            device_name = self._core.get_property(device, "FULL_DEVICE_NAME")
        except RuntimeError as error:
            raise AdapterError(
                f"device={device} is not available; the choices are {', '.join(self._core.available_devices)}"
            ) from error
        if device == "CPU":  # Workers share the cores.
            self._settings |= {"INFERENCE_NUM_THREADS": "1", "ENABLE_CPU_PINNING": "NO"}

        self.name = "openvino"
        version = openvino.get_version().partition("-")[0]
        self.description = {"version": version, "device": device_name.strip(), "accuracy": accuracy}
        self.native_ops = [f"{openvino_ops.DOMAIN}.{name}" for name in openvino_ops.CONVERTERS]

    def prepare(self, onnx_model: bytes, sample_inputs: list[Tensor]) -> PreparedModel:
        model = onnx.ModelProto.FromString(onnx_model)
        require_native_types(model.graph, sample_inputs)
        if openvino_ops.adopt_nodes(model):
            onnx_model = model.SerializeToString()
        constants = {constant.name for constant in model.graph.initializer}
        names = [value.name for value in model.graph.input if value.name not in constants]
        converted = self._core.read_model(io.BytesIO(onnx_model))
        return Request(self._core.compile_model(converted, self._device, self._settings), names)


def open_runtime(_argument: str, device: str = "CPU", accuracy: str = "full") -> Runtime:
    return OpenVino(device.upper(), accuracy.lower())
