"""Tensors to and from NumPy."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay_worker.runtime import AdapterError, InputChangedError, Tensor

Array = NDArray[Any]

DTYPES: dict[str, np.dtype[Any]] = {
    "bool": np.dtype(bool),
    **{f"f{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"u{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
}
TYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}


def to_array(tensor: Tensor) -> Array:
    """A copy that can be written. NumPy has no bf16, so that comes as its bits in uint16."""
    dtype = DTYPES["u16" if tensor.type == "bf16" else tensor.type]
    return np.frombuffer(tensor.data, dtype).reshape(tensor.shape).copy()


def to_tensor(value: object) -> Tensor:
    array = np.asarray(value)
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    if name := TYPE_NAMES.get(array.dtype):
        return Tensor(name, array.shape, array.tobytes())
    if array.dtype.name == "bfloat16":
        return Tensor("bf16", array.shape, array.tobytes())
    raise AdapterError(f"an output is a {type(value).__name__} of {array.dtype}, which is no tensor of numbers")


def run_on_arrays(run: Callable[[list[Array]], Iterable[Tensor]], inputs: list[Tensor]) -> list[Tensor]:
    """Runs on copies of the inputs, and compares those afterwards."""
    arrays = [to_array(tensor) for tensor in inputs]
    outputs = list(run(list(arrays)))
    for index, (tensor, array) in enumerate(zip(inputs, arrays, strict=True)):
        if array.tobytes() != tensor.data:
            raise InputChangedError(f"the backend changed input {index}")
    return outputs
