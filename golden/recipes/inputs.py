"""The inputs of a case, each as a function of the case's own random generator."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Input = Callable[[np.random.Generator], Array]


def normal(*shape: int, scale: float = 1, mean: float = 0, dtype: Any = np.float32) -> Input:
    return lambda random: np.asarray(random.normal(mean, scale, shape)).astype(dtype)


def uniform(low: float, high: float, *shape: int) -> Input:
    return lambda random: np.asarray(random.uniform(low, high, shape), np.float32)


def whole(low: int, high: int, *shape: int, dtype: Any = np.int64) -> Input:
    """Both ends included."""
    return lambda random: np.asarray(random.integers(low, high, shape, endpoint=True)).astype(dtype)


def flags(*shape: int) -> Input:
    return whole(0, 1, *shape, dtype=np.bool_)


def given(values: Any, dtype: Any = np.float32) -> Input:
    return lambda _: np.array(values, dtype)


def ints(*values: int) -> Input:
    return given(values, np.int64)
