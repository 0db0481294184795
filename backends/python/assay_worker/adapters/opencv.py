"""opencv[,fusion=...][,winograd=...][,engine=...], for OpenCV's dnn module on the CPU."""

from typing import Any

import cv2
import numpy as np

from assay_worker.arrays import Array, run_on_arrays, to_tensor
from assay_worker.onnx_messages import onnx
from assay_worker.options import choose, is_on
from assay_worker.runtime import PreparedModel, Runtime, Tensor, UnsupportedError

HAS_ENGINES = hasattr(cv2.dnn, "ENGINE_AUTO")  # From 5.0, which also brought integer tensors and low ranks.
INTEGER_TYPES = {"BOOL", "INT8", "UINT8", "INT32", "INT64"}
TYPES = {"FLOAT"} | (INTEGER_TYPES if HAS_ENGINES else set())


def declared_shape(value: onnx.ValueInfoProto) -> list[int | None] | None:
    if not value.type.tensor_type.HasField("shape"):
        return None
    return [axis.dim_value if axis.HasField("dim_value") else None for axis in value.type.tensor_type.shape.dim]


def require_expressible(graph: onnx.GraphProto, inputs: list[onnx.ValueInfoProto]) -> None:
    """Refuses what OpenCV's interface has no form for. It would convert these without a word."""
    for value in [*inputs, *graph.output]:
        name = onnx.TensorProto.DataType.Name(value.type.tensor_type.elem_type)
        if name not in TYPES:
            raise UnsupportedError("dtype", f"OpenCV {cv2.__version__} has no {name.lower()} inputs or outputs")
    shapes = [list(constant.dims) for constant in graph.initializer if constant.data_type == onnx.TensorProto.FLOAT]
    if any(0 in (shape or []) for shape in [*shapes, *map(declared_shape, [*inputs, *graph.output])]):
        raise UnsupportedError("shape", "OpenCV has no empty tensors")


def restore_rank(array: Array, shape: list[int | None] | None) -> Array:
    """Before OpenCV 5 a matrix has two dimensions at least, so a scalar or a vector comes as one row or column."""
    if HAS_ENGINES or shape is None or len(shape) >= 2 or array.ndim != 2 or 1 not in array.shape:
        return array
    return array.reshape(-1 if shape or array.size != 1 else ())


class Network:
    def __init__(self, net: Any, inputs: list[str], outputs: list[onnx.ValueInfoProto], samples: list[Tensor]) -> None:
        self._net = net
        self._inputs = inputs
        self._outputs = outputs
        # OpenCV sets a network up in its first run, so that is where it refuses one.
        self._first: tuple[list[Tensor], list[Tensor]] | None = (samples, run_on_arrays(self._run, samples))

    def __call__(self, inputs: list[Tensor]) -> list[Tensor]:
        first, self._first = self._first, None
        return first[1] if first and first[0] == inputs else run_on_arrays(self._run, inputs)

    def _run(self, arrays: list[Array]) -> list[Tensor]:
        for name, array in zip(self._inputs, arrays, strict=True):
            self._net.setInput(array if HAS_ENGINES else np.atleast_1d(array), name)
        results = self._net.forward([output.name for output in self._outputs])
        shapes = map(declared_shape, self._outputs)
        return [to_tensor(restore_rank(np.asarray(y), shape)) for y, shape in zip(results, shapes, strict=False)]


class OpenCv:
    def __init__(self, fusion: str, winograd: str, engine: str) -> None:
        self._fusion = is_on("fusion", fusion)
        self._winograd = is_on("winograd", winograd)
        engines = {
            name.removeprefix("ENGINE_").lower(): [code]
            for name, code in vars(cv2.dnn).items()
            if name.startswith("ENGINE_")
        }
        self._engine = choose("engine", engine, engines or {"auto": []})
        cv2.setNumThreads(1)

        self.name = "opencv"
        self.description = {"version": cv2.__version__, "device": "CPU", "fusion": fusion, "winograd": winograd}
        if HAS_ENGINES:
            self.description["engine"] = engine
        self.native_ops: list[str] = []

    def prepare(self, onnx_model: bytes, sample_inputs: list[Tensor]) -> PreparedModel:
        graph = onnx.ModelProto.FromString(onnx_model).graph
        constants = {constant.name for constant in graph.initializer}
        inputs = [value for value in graph.input if value.name not in constants]
        require_expressible(graph, inputs)

        read: Any = cv2.dnn.readNetFromONNX
        net = read(np.frombuffer(onnx_model, np.uint8), *self._engine)
        net.enableFusion(self._fusion)
        net.enableWinograd(self._winograd)
        return Network(net, [value.name for value in inputs], list(graph.output), sample_inputs)


# Winograd's convolution, which OpenCV would use by default, gives up several bits of f32.
def open_runtime(_argument: str, fusion: str = "on", winograd: str = "off", engine: str = "auto") -> Runtime:
    return OpenCv(fusion.lower(), winograd.lower(), engine.lower())
