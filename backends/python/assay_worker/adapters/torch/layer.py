"""One ONNX node, as the function that maps it to PyTorch sees it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor

from assay_worker.arrays import Array
from assay_worker.runtime import UnsupportedError

# Takes the Layer and then its inputs, with None for an absent one. Returns a tensor, or a sequence of them.
Kernel = Callable[..., Any]

DTYPES = {
    onnx.TensorProto.BOOL: torch.bool,
    onnx.TensorProto.BFLOAT16: torch.bfloat16,
    onnx.TensorProto.FLOAT16: torch.float16,
    onnx.TensorProto.FLOAT: torch.float32,
    onnx.TensorProto.DOUBLE: torch.float64,
    **{
        getattr(onnx.TensorProto, name.upper()): getattr(torch, name)
        for bits in (8, 16, 32, 64)
        for name in (f"int{bits}", f"uint{bits}")
    },
}


def require(condition: object, why: str, lack: str) -> None:
    """Refuses the model unless the condition holds. `lack` completes "PyTorch has no ..."."""
    if not condition:
        raise UnsupportedError(why, f"PyTorch has no {lack}")


def to_dtype(code: int) -> torch.dtype:
    if code not in DTYPES:
        name = onnx.TensorProto.DataType.Name(code) if code in onnx.TensorProto.DataType.values() else str(code)
        raise UnsupportedError("dtype", f"Assay cannot pass {name.lower()} tensors to PyTorch")
    return DTYPES[code]


def from_array(array: Array, is_bf16: bool, device: torch.device) -> Tensor:
    """On the CPU, the tensor shares the array's memory."""
    if is_bf16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16).to(device)
    return torch.from_numpy(array).to(device)


def from_message(tensor: onnx.TensorProto, device: torch.device) -> Tensor:
    is_bf16 = to_dtype(tensor.data_type) == torch.bfloat16
    return from_array(numpy_helper.to_array(tensor).copy(), is_bf16, device)


class Layer:
    def __init__(self, node: onnx.NodeProto, opset: int, device: torch.device) -> None:
        self.op = node.op_type
        self.opset = opset
        self.device = device
        self.inputs = list(node.input)
        self.outputs = list(node.output)
        self._attributes = {item.name: onnx.helper.get_attribute_value(item) for item in node.attribute}
        self.unread = set(self._attributes)

    def get(self, name: str, default: Any = None) -> Any:
        self.unread.discard(name)
        value = self._attributes.get(name, default)
        return value.decode() if isinstance(value, bytes) else value

    def ignore(self, *names: str) -> None:
        """For attributes that cannot change the result."""
        self.unread.difference_update(names)

    def expect(self, name: str, default: Any) -> None:
        """For an attribute of which PyTorch has only the default."""
        value = self.get(name, default)
        require(
            value == default, "attribute", f"{self.op} with {name}" + (f"={value}" if isinstance(value, str) else "")
        )

    def ints(self, name: str, given: Tensor | None) -> list[int] | None:
        """A list that is an input, or in older opsets an attribute."""
        values: list[int] | None = self.get(name) if given is None else given.reshape(-1).tolist()
        return values

    def wants(self, output: int) -> bool:
        return output < len(self.outputs) and bool(self.outputs[output])


def positive_axes(axes: Sequence[int], rank: int) -> list[int]:
    return [axis + rank if axis < 0 else axis for axis in axes]


def on_image_axes(x: Tensor, axes: list[int], function: Callable[[Tensor], Tensor]) -> Tensor:
    """For a kernel that works on the axes after batch and channels: `axes` go there, and all others are channels."""
    last = list(range(x.dim() - len(axes), x.dim()))
    moved = x.movedim(axes, last)
    others = moved.shape[: last[0]]
    y = function(moved.reshape(1, math.prod(others), *moved.shape[last[0] :]))
    return y.reshape(*others, *y.shape[2:]).movedim(last, axes)


def pad_list(before: Sequence[int], after: Sequence[int]) -> list[int]:
    """In PyTorch's order, which starts at the last axis."""
    return [amount for pair in reversed(list(zip(before, after, strict=True))) for amount in pair]
