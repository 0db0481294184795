"""Element types, and arrays of NumPy or PyTorch to and from them."""

import re
import sys
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

# By Assay's name. NumPy and PyTorch agree on theirs.
TYPE_NAMES = {
    "bool": "bool",
    "bf16": "bfloat16",
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


class InputType(NamedTuple):
    element: str
    dimensions: tuple[int | str, ...]

    @classmethod
    def parse(cls, typed: str) -> "InputType":
        found = re.fullmatch(r"\s*(\w+)\s*\[([\w\s,]*)\]\s*", typed, re.ASCII)
        words = [word.strip() for word in found[2].split(",")] if found and found[2].strip() else []
        if not found or not all(word.isdigit() or word.isidentifier() for word in words):
            raise ValueError(f'inputs: {typed!r} is no type such as "f16[B, T, 128]"')
        if found[1].lower() not in TYPE_NAMES:
            raise ValueError(f"inputs: {typed!r} has none of the element types {', '.join(TYPE_NAMES)}")
        return cls(found[1].lower(), tuple(int(word) if word.isdigit() else word for word in words))


def numpy_type(element: str) -> np.dtype[Any]:
    return np.dtype(ml_dtypes.bfloat16 if element == "bf16" else TYPE_NAMES[element])


def is_torch_tensor(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def to_numpy(value: Any) -> Any:
    if not is_torch_tensor(value):
        return np.asarray(value)
    torch = sys.modules["torch"]
    on_host = value.detach().cpu()
    return (
        on_host.view(torch.int16).numpy().view(ml_dtypes.bfloat16) if value.dtype == torch.bfloat16 else on_host.numpy()
    )


def to_torch(array: Any) -> Any:
    import torch

    if array.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(array.view(np.int16).copy()).view(torch.bfloat16)
    return torch.from_numpy(array.copy())


def as_list(result: Any) -> list[Any]:
    """A function returns one array or several."""
    return list(result) if isinstance(result, tuple | list) else [result]
