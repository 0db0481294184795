"""openvino[,device=...][,accuracy=...][,threads=...]."""

import io
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from assay_worker.arrays import BF16_BITS, Array, run_on_arrays
from assay_worker.onnx_messages import onnx
from assay_worker.options import DEFAULT_THREADS, choose, thread_count
from assay_worker.runtime import AdapterError, PreparedModel, Runtime, Tensor, calling_backend

# Importing openvino would import its model converter, which reports each import to its maker over the network.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]

import openvino  # noqa: E402

from assay_worker.adapters import openvino_ops  # noqa: E402

ACCURACIES: dict[str, dict[str, str]] = {
    # By default a CPU with bf16 computes in that, a GPU in f16, and both may quantize activations.
    "full": {"INFERENCE_PRECISION_HINT": "f32", "EXECUTION_MODE_HINT": "ACCURACY"},
    "default": {},
}
# The properties that turn a part of the CPU plug-in off. A release has no way to turn off a single pass.
CPU_SWITCHES = {
    "snippets": {"SNIPPETS_MODE": "DISABLE"},
    "low_precision_transformations": {"LP_TRANSFORMS_MODE": "NO"},
    "dynamic_quantization": {"DYNAMIC_QUANTIZATION_GROUP_SIZE": "0"},
    "runtime_cache": {"CPU_RUNTIME_CACHE_CAPACITY": "0"},
    "threads": {"INFERENCE_NUM_THREADS": "1"},
}
# ONNX's names for the types that OpenVINO has and NumPy lacks. Both lay them out alike.
PACKED_TYPES = {
    "bf16": "BFLOAT16",
    "f8e4m3": "FLOAT8E4M3FN",
    "f8e5m2": "FLOAT8E5M2",
    "f8e8m0": "FLOAT8E8M0",
    "f4e2m1": "FLOAT4E2M1",
    "i4": "INT4",
    "u4": "UINT4",
    "u2": "UINT2",
}


def to_openvino(array: Array, element_type: Any) -> Any:
    shape = openvino.Shape(array.shape)
    return openvino.Tensor(array, shape, element_type) if array.size else openvino.Tensor(element_type, shape)


def from_openvino(tensor: Any) -> Any:
    if tensor.element_type == openvino.Type.bf16:
        return np.frombuffer(tensor.data.tobytes(), BF16_BITS).reshape(tuple(tensor.shape))
    return tensor.data


def find_input(compiled: Any, names: list[str], name: str) -> Any:
    """None for an input that was dropped because nothing reads it."""
    if len(compiled.inputs) == len(names):  # One that passes straight to an output may have taken that one's name.
        return compiled.inputs[names.index(name)]
    return next((port for port in compiled.inputs if name in port.names), None)


def prevent_fusions(converted: Any, model: onnx.ModelProto) -> None:
    """Makes an output of every tensor between two nodes. They come after the model's own."""
    inner = {name for node in model.graph.node for name in node.output} - {value.name for value in model.graph.output}
    for operation in converted.get_ordered_ops():
        if operation.get_type_name() not in ("Constant", "Parameter", "Result"):
            converted.add_outputs([port for port in operation.outputs() if port.get_names() & inner])


class Request:
    def __init__(self, compiled: Any, onnx_model: bytes, names: list[str], output_count: int) -> None:
        self._output_count = output_count
        self._request = compiled.create_infer_request()
        self._onnx_model = onnx_model
        self._ports = [find_input(compiled, names, name) for name in names]

    def run(self, inputs: list[Tensor]) -> list[Tensor]:
        return run_on_arrays(lambda arrays: map(from_openvino, self._infer(arrays, to_openvino)), inputs)

    def run_encoded(self, inputs: list[bytes]) -> list[bytes]:
        from assay_worker.encoded import PackedTensor, Signature, pack

        def feed(array: Array, element_type: Any) -> Any:
            if element_type == openvino.Type.string:
                return openvino.Tensor(array.astype(str))
            if element_type.to_string() not in PACKED_TYPES:
                return to_openvino(array, element_type)
            tensor = openvino.Tensor(element_type, openvino.Shape(array.shape))
            tensor.data.reshape(-1).view(np.uint8)[:] = np.frombuffer(pack(array).data, np.uint8)
            return tensor

        def fetch(tensor: Any) -> Any:
            if name := PACKED_TYPES.get(tensor.element_type.to_string()):
                return PackedTensor(onnx.TensorProto.DataType.Value(name), list(tensor.shape), tensor.data.tobytes())
            return tensor.str_data if tensor.element_type == openvino.Type.string else tensor.data

        signature = Signature(self._onnx_model)
        signature.require_tensor_outputs("OpenVINO")
        results = self._infer(signature.decode_tensor_inputs(inputs, "OpenVINO"), feed)
        return signature.encode_outputs(list(map(fetch, results)))

    def _infer(self, arrays: list[Array], convert: Callable[[Array, Any], Any]) -> list[Any]:
        pairs = zip(self._ports, arrays, strict=True)
        feeds = [(port, convert(array, port.element_type)) for port, array in pairs if port is not None]
        with calling_backend():
            for port, tensor in feeds:
                self._request.set_tensor(port, tensor)
            # infer() would convert the outputs too, and knows no bf16.
            self._request.start_async()
            self._request.wait()
            return list(self._request.output_tensors)[: self._output_count]


class OpenVino:
    def __init__(self, device: str, accuracy: str, threads: str) -> None:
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
        count = thread_count(threads)
        if device == "CPU":  # Workers share the cores, so none is pinned.
            self._settings |= {"INFERENCE_NUM_THREADS": str(count or 0), "ENABLE_CPU_PINNING": "NO"}

        self.name = "openvino"
        version = openvino.get_version().partition("-")[0]
        self.description = {"version": version, "device": device_name.strip(), "accuracy": accuracy, "threads": threads}
        self.native_ops = [f"{openvino_ops.DOMAIN}.{name}" for name in openvino_ops.CONVERTERS]
        self.takes_encoded_values = True
        self.switches = [*(CPU_SWITCHES if device == "CPU" else []), "fusions"]

    def prepare(self, onnx_model: bytes, sample_inputs: list[Tensor]) -> PreparedModel:
        return self.prepare_without([], onnx_model, sample_inputs)

    def prepare_without(self, switches: list[str], onnx_model: bytes, sample_inputs: list[Tensor]) -> PreparedModel:
        settings = dict(self._settings)
        for name in switches:
            settings |= CPU_SWITCHES.get(name, {})
        model = onnx.ModelProto.FromString(onnx_model)
        if openvino_ops.adopt_nodes(model):
            onnx_model = model.SerializeToString()
        constants = {constant.name for constant in model.graph.initializer}
        names = [value.name for value in model.graph.input if value.name not in constants]
        with calling_backend():
            converted = self._core.read_model(io.BytesIO(onnx_model))
            output_count = len(converted.outputs)
            if "fusions" in switches:
                prevent_fusions(converted, model)
            compiled = self._core.compile_model(converted, self._device, settings)
            return Request(compiled, onnx_model, names, output_count)


def open_runtime(
    _argument: str, device: str = "CPU", accuracy: str = "full", threads: str = DEFAULT_THREADS
) -> Runtime:
    return OpenVino(device.upper(), accuracy.lower(), threads.lower())
