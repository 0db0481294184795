"""opencv[,fusion=...][,winograd=...][,engine=...][,threads=...], for OpenCV's dnn module on the CPU."""

import contextlib
import re
from typing import Any

import cv2
import numpy as np

from assay_worker.arrays import Array, as_onnx_array, run_on_arrays
from assay_worker.onnx_messages import onnx
from assay_worker.options import DEFAULT_THREADS, choose, is_on, thread_count
from assay_worker.runtime import OutputsTooLargeError, PreparedModel, Runtime, Tensor, UnsupportedError, calling_backend

HAS_ENGINES = hasattr(cv2.dnn, "ENGINE_AUTO")  # From 5.0, which also brought other types than f32, and low ranks.
# ONNX's types that NumPy lacks, with their names in ml_dtypes. OpenCV returns them in a wider type, such as int4 in i8.
WIDENED_TYPES = {
    "BFLOAT16": "bfloat16",
    "FLOAT8E4M3FN": "float8_e4m3fn",
    "FLOAT8E4M3FNUZ": "float8_e4m3fnuz",
    "FLOAT8E5M2": "float8_e5m2",
    "FLOAT8E5M2FNUZ": "float8_e5m2fnuz",
    "FLOAT8E8M0": "float8_e8m0fnu",
    "FLOAT4E2M1": "float4_e2m1fn",
    **{name.upper(): name for name in ["int4", "uint4", "int2", "uint2"]},
}


def declared_shape(value: onnx.ValueInfoProto) -> list[int | None] | None:
    if not value.type.tensor_type.HasField("shape"):
        return None
    return [axis.dim_value if axis.HasField("dim_value") else None for axis in value.type.tensor_type.shape.dim]


def type_name(value: onnx.ValueInfoProto) -> str:
    code = value.type.tensor_type.elem_type
    return onnx.TensorProto.DataType.Name(code) if code in onnx.TensorProto.DataType.values() else str(code)


def require_expressible_in_version_4(graph: onnx.GraphProto, inputs: list[onnx.ValueInfoProto]) -> None:
    """Its networks hold only f32 matrices that have elements. It would convert any other input without a word."""
    for name in map(type_name, [*inputs, *graph.output]):
        if name != "FLOAT":
            raise UnsupportedError("dtype", f"Assay cannot pass {name.lower()} tensors to or from OpenCV 4")
    shapes = [list(constant.dims) for constant in graph.initializer if constant.data_type == onnx.TensorProto.FLOAT]
    if any(0 in (shape or []) for shape in [*shapes, *map(declared_shape, [*inputs, *graph.output])]):
        raise UnsupportedError("shape", "Assay cannot pass empty tensors to or from OpenCV 4")


def restore_type(array: Array, declared: str) -> Array:
    """Undoes that widening. Values that the declared type cannot hold stay as they came."""
    if declared not in WIDENED_TYPES or array.dtype.kind not in "fiu":
        return array
    import ml_dtypes

    narrow = array.astype(getattr(ml_dtypes, WIDENED_TYPES[declared]))
    return narrow if np.array_equal(narrow.astype(array.dtype), array, equal_nan=True) else array


def restore_rank(array: Array, shape: list[int | None] | None) -> Array:
    """Before OpenCV 5 a matrix has two dimensions at least, so a scalar or a vector comes as one row or column."""
    if HAS_ENGINES or shape is None or len(shape) >= 2 or array.ndim != 2 or 1 not in array.shape:
        return array
    return array.reshape(-1 if shape or array.size != 1 else ())


class Network:
    """OpenCV sets a network up in its first run, so that is where it refuses one."""

    def __init__(self, net: Any, onnx_model: bytes, inputs: list[str], outputs: list[onnx.ValueInfoProto]) -> None:
        self._net = net
        self._onnx_model = onnx_model
        self._inputs = inputs
        self._outputs = outputs
        self._is_set_up = False
        self._first_run: tuple[list[Tensor], list[Tensor]] | None = None

    def set_up(self, samples: list[Tensor]) -> None:
        self._first_run = samples, self.run(samples)

    def run(self, inputs: list[Tensor]) -> list[Tensor]:
        first, self._first_run = self._first_run, None
        if first and first[0] == inputs:
            return first[1]
        return run_on_arrays(lambda arrays: self._forward(list(map(as_onnx_array, arrays, inputs))), inputs)

    def run_encoded(self, inputs: list[bytes]) -> list[bytes]:
        from assay_worker.encoded import Signature

        signature = Signature(self._onnx_model)
        signature.require_tensor_outputs("OpenCV")
        return signature.encode_outputs(self._forward(signature.decode_tensor_inputs(inputs, "OpenCV")))

    def _forward(self, arrays: list[Array]) -> list[Array]:
        feeds = list(zip(self._inputs, arrays, strict=True))
        with calling_backend(declines=() if self._is_set_up else (Exception,)):
            for name, array in feeds:
                self._net.setInput(array if HAS_ENGINES else np.atleast_1d(array), name)
            results = self._net.forward([output.name for output in self._outputs])
        self._is_set_up = True
        return [
            restore_type(restore_rank(np.asarray(result), declared_shape(output)), type_name(output))
            for result, output in zip(results, self._outputs, strict=False)
        ]


class OpenCv:
    def __init__(self, fusion: str, winograd: str, engine: str, threads: str) -> None:
        self._fusion = is_on("fusion", fusion)
        self._winograd = is_on("winograd", winograd)
        engines = {
            name.removeprefix("ENGINE_").lower(): [code]
            for name, code in vars(cv2.dnn).items()
            if name.startswith("ENGINE_")
        }
        if re.search(r"ONNX Runtime:\s+NO", cv2.getBuildInformation()):
            engines.pop("ort", None)  # OpenCV would fall back to its own engine.
        self._engine = choose("engine", engine, engines or {"auto": []})
        if count := thread_count(threads):
            cv2.setNumThreads(count)

        self.name = "opencv"
        self.description = {
            "version": cv2.__version__,
            "device": "CPU",
            "fusion": fusion,
            "winograd": winograd,
            "threads": threads,
        }
        if HAS_ENGINES:
            self.description["engine"] = engine
        self.native_ops: list[str] = []
        self.takes_encoded_values = True

    def prepare(self, onnx_model: bytes, sample_inputs: list[Tensor]) -> PreparedModel:
        graph = onnx.ModelProto.FromString(onnx_model).graph
        constants = {constant.name for constant in graph.initializer}
        inputs = [value for value in graph.input if value.name not in constants]
        if not HAS_ENGINES:
            require_expressible_in_version_4(graph, inputs)

        read: Any = cv2.dnn.readNetFromONNX
        with calling_backend():
            net = read(np.frombuffer(onnx_model, np.uint8), *self._engine)
            net.enableFusion(self._fusion)
            net.enableWinograd(self._winograd)
        network = Network(net, onnx_model, [value.name for value in inputs], list(graph.output))
        if sample_inputs:  # A model that takes encoded values comes with none.
            # Outputs that are too large are the run's to report, where their shapes can be judged.
            with contextlib.suppress(OutputsTooLargeError):
                network.set_up(sample_inputs)
        return network


# Winograd's convolution, which OpenCV 4 would use by default, gives up several bits of f32.
def open_runtime(
    _argument: str, fusion: str = "on", winograd: str = "on", engine: str = "auto", threads: str = DEFAULT_THREADS
) -> Runtime:
    return OpenCv(fusion.lower(), winograd.lower(), engine.lower(), threads.lower())
