"""Serialized ONNX values to and from the Python objects that ONNX's backend interface uses for them.

A tensor is an array, a sequence a list, a map a dictionary, and an empty optional None. This module imports the whole
onnx package, which is slow, so the ready adapters import it only for a model that needs it.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import numpy_helper

from assay_worker.arrays import Array
from assay_worker.runtime import BackendError, UnsupportedError, calling_backend


class PackedTensor(NamedTuple):
    """A tensor of a type that NumPy lacks, in the layout of ONNX's raw_data: two int4 share a byte, for instance."""

    element_type: int
    shape: Sequence[int]
    data: bytes


def pack(array: Array) -> PackedTensor:
    tensor = numpy_helper.from_array(array)
    return PackedTensor(tensor.data_type, array.shape, tensor.raw_data)


def decode(data: bytes, declared: onnx.TypeProto) -> Any:
    match declared.WhichOneof("value"):
        case "sequence_type":
            sequence = onnx.SequenceProto.FromString(data)
            return numpy_helper.to_list(sequence) if sequence.elem_type else []
        case "optional_type":
            return numpy_helper.to_optional(onnx.OptionalProto.FromString(data))
        case "map_type":
            return numpy_helper.to_dict(onnx.MapProto.FromString(data))
        case "tensor_type" | None:
            return numpy_helper.to_array(onnx.TensorProto.FromString(data)).copy()
        case other:
            raise UnsupportedError("dtype", f"Assay cannot send a value of {other}")


def to_tensor_message(value: Any) -> onnx.TensorProto:
    if isinstance(value, PackedTensor):
        return onnx.TensorProto(data_type=value.element_type, dims=value.shape, raw_data=value.data)
    with calling_backend():  # It fails on what is no tensor.
        array = np.asarray(value)
        return numpy_helper.from_array(array.astype(object) if array.dtype.kind in "ST" else array)


def to_sequence_message(values: Any, element: onnx.TypeProto) -> onnx.SequenceProto:
    if not isinstance(values, list | tuple):
        raise BackendError(f"an output is a {type(values).__name__}, where the model declares a sequence")
    kind, field = FIELDS[element.WhichOneof("value")]
    sequence = onnx.SequenceProto(elem_type=getattr(onnx.SequenceProto, kind))
    getattr(sequence, field + "s").extend(to_message(value, element) for value in values)
    return sequence


def to_optional_message(value: Any, element: onnx.TypeProto) -> onnx.OptionalProto:
    kind, field = FIELDS[element.WhichOneof("value")]
    optional = onnx.OptionalProto(elem_type=getattr(onnx.OptionalProto, kind))
    if value is not None:
        getattr(optional, field).CopyFrom(to_message(value, element))
    return optional


def to_map_message(values: Any, declared: onnx.TypeProto.Map) -> onnx.MapProto:
    if not isinstance(values, Mapping):
        raise BackendError(f"an output is a {type(values).__name__}, where the model declares a map")
    items = list(values.values())
    if element_type := declared.value_type.tensor_type.elem_type:  # Python's own numbers have no width.
        dtype = onnx.helper.tensor_dtype_to_np_dtype(element_type)
        items = [np.asarray(item, dtype) if type(item) in (int, float) else item for item in items]
    message = onnx.MapProto(key_type=declared.key_type, values=to_sequence_message(items, declared.value_type))
    with calling_backend():  # It fails on keys of another type.
        if declared.key_type == onnx.TensorProto.STRING:
            message.string_keys.extend(key.encode() if isinstance(key, str) else key for key in values)
        else:
            message.keys.extend(values)
    return message


# For each kind of element: its name in SequenceProto and OptionalProto, and the field that holds it.
FIELDS = {
    None: ("TENSOR", "tensor_value"),
    "tensor_type": ("TENSOR", "tensor_value"),
    "sequence_type": ("SEQUENCE", "sequence_value"),
    "optional_type": ("OPTIONAL", "optional_value"),
    "map_type": ("MAP", "map_value"),
}


def to_message(value: Any, declared: onnx.TypeProto) -> Any:
    match declared.WhichOneof("value"):
        case "sequence_type":
            return to_sequence_message(value, declared.sequence_type.elem_type)
        case "optional_type":
            return to_optional_message(value, declared.optional_type.elem_type)
        case "map_type":
            return to_map_message(value, declared.map_type)
        case _:
            return to_tensor_message(value)


class Signature:
    """The declared types of a model's inputs and outputs."""

    def __init__(self, onnx_model: bytes) -> None:
        graph = onnx.ModelProto.FromString(onnx_model).graph
        constants = {constant.name for constant in graph.initializer}
        self._inputs = [value.type for value in graph.input if value.name not in constants]
        self._outputs = [value.type for value in graph.output]

    def decode_inputs(self, inputs: list[bytes]) -> list[Any]:
        return [decode(data, declared) for data, declared in zip(inputs, self._inputs, strict=True)]

    def decode_tensor_inputs(self, inputs: list[bytes], runtime: str) -> list[Array]:
        """For a runtime whose interface has only tensors. An optional that holds a tensor is that tensor."""
        values = self.decode_inputs(inputs)
        if not all(isinstance(value, np.ndarray) for value in values):
            raise UnsupportedError("dtype", f"{runtime}'s interface takes only tensors")
        return values

    def require_tensor_outputs(self, runtime: str) -> None:
        for declared in self._outputs:
            content = declared.optional_type.elem_type if declared.HasField("optional_type") else declared
            if content.WhichOneof("value") not in ("tensor_type", None):
                raise UnsupportedError("dtype", f"{runtime}'s interface returns only tensors")

    def encode_outputs(self, values: Sequence[Any]) -> list[bytes]:
        if len(values) != len(self._outputs):
            raise BackendError(f"it returned {len(values)} outputs, where the model has {len(self._outputs)}")
        return [to_message(*pair).SerializeToString() for pair in zip(values, self._outputs, strict=True)]
