"""Tensors to and from NumPy."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay_worker.runtime import BackendError, InputChangedError, OutputsTooLargeError, Tensor, calling_backend, limits

Array = NDArray[Any]

DTYPES: dict[str, np.dtype[Any]] = {
    "bool": np.dtype(bool),
    **{f"f{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"u{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
}
# NumPy has no bf16. An adapter that gets one as its bits returns a view of this type.
BF16_BITS = np.dtype([("bf16", np.uint16)])
TYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()} | {BF16_BITS: "bf16"}


def to_array(tensor: Tensor) -> Array:
    """A copy that can be written. bf16 comes as its bits, in uint16."""
    dtype = DTYPES["u16" if tensor.type == "bf16" else tensor.type]
    return np.frombuffer(tensor.data, dtype).reshape(tensor.shape).copy()


def as_onnx_array(array: Array, tensor: Tensor) -> Array:
    """A view of `to_array(tensor)` in which bf16 has the type that the onnx package gives it."""
    if tensor.type != "bf16":
        return array
    import ml_dtypes  # Older installations of onnx lack it.

    values: Array = array.view(ml_dtypes.bfloat16)
    return values


def read_output(value: object) -> tuple[str, Array]:
    with calling_backend():  # A backend's own type of tensor may compute or download its values only now.
        array = np.asarray(value)
    name = "bf16" if array.dtype.name == "bfloat16" else TYPE_NAMES.get(array.dtype.newbyteorder("="))
    if name is None:
        raise BackendError(f"an output is a {type(value).__name__} of {array.dtype}, which is no tensor of numbers")
    return name, array


def require_within_limits(outputs: list[tuple[str, Array]]) -> None:
    """Comes before any copy: a broadcast view of a terabyte takes no memory until then."""
    amounts = {
        "elements": max((array.size for _, array in outputs), default=0),
        "message": sum(array.nbytes for _, array in outputs),
    }
    for limit, amount in amounts.items():
        if amount > limits.get(limit, math.inf):
            message = f"the outputs are past the limit of {limits[limit]}; raise it with --limit {limit}={amount}"
            raise OutputsTooLargeError(message, [(name, array.shape) for name, array in outputs])


def to_tensors(values: Iterable[object]) -> list[Tensor]:
    outputs = [read_output(value) for value in values]
    require_within_limits(outputs)
    return [
        Tensor(name, array.shape, (array if array.dtype.isnative else array.byteswap()).tobytes())
        for name, array in outputs
    ]


def run_on_arrays(run: Callable[[list[Array]], Iterable[object]], inputs: list[Tensor]) -> list[Tensor]:
    """Runs on copies of the inputs, and compares those afterwards."""
    arrays = [to_array(tensor) for tensor in inputs]
    outputs = to_tensors(run(list(arrays)))
    for index, (tensor, array) in enumerate(zip(inputs, arrays, strict=True)):
        if array.tobytes() != tensor.data:
            raise InputChangedError(f"the backend changed input {index}")
    return outputs
