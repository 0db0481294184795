"""A Python function as a runtime of Assay's worker protocol."""

import sys
import threading
import traceback
import unittest
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from assay._command import WORKER_MODULES
from assay._tensors import TYPE_NAMES, as_list, numpy_type, to_numpy

sys.path.append(str(WORKER_MODULES))

from assay_worker.arrays import to_tensors
from assay_worker.runtime import BackendError, InputChangedError, Tensor, UnsupportedError

CUSTOM_DOMAIN = "ai.assay.custom"
# After each input. It is a NaN in every float type, so a read past the end shows in the result.
GUARD = b"\xff" * 4096


class Kernel(NamedTuple):
    function: Callable[..., Any]
    name: str
    device: str | None  # For PyTorch's tensors. None for NumPy's.


class FunctionRuntime:
    takes_encoded_values = False
    _one_call_at_a_time = threading.Lock()

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self.name = kernel.name
        self.description = {"device": kernel.device or "cpu"}
        self.native_ops = [f"{CUSTOM_DOMAIN}.{kernel.name}"]

    def prepare(self, onnx_model: bytes, sample_inputs: list[Tensor]) -> "FunctionRuntime":
        return self

    def run_encoded(self, inputs: list[bytes]) -> list[bytes]:
        raise UnsupportedError("dtype", "a function gets only dense tensors")

    def run(self, inputs: list[Tensor]) -> list[Tensor]:
        with self._one_call_at_a_time:
            memories, arguments = zip(*map(self._place, inputs), strict=True)
            try:
                outputs = list(map(to_numpy, as_list(self._kernel.function(*arguments))))
                after = [to_numpy(memory).tobytes() for memory in memories]
            except (NotImplementedError, unittest.SkipTest) as error:
                raise UnsupportedError("shape", str(error) or type(error).__name__) from error
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                raise BackendError(f"{type(error).__name__}: {error}\nat {place.filename}:{place.lineno}") from error
        for index, (tensor, now) in enumerate(zip(inputs, after, strict=True)):
            if now != tensor.data + GUARD:
                what = "wrote past the end of" if now.startswith(tensor.data) else "changed"
                raise InputChangedError(f"the function {what} input {index}")
        return to_tensors(outputs)

    def _place(self, tensor: Tensor) -> tuple[Any, Any]:
        """The bytes of an input and its guard, and the input as a view of them."""
        memory = np.frombuffer(tensor.data + GUARD, np.uint8).copy()
        if self._kernel.device is None:
            return memory, memory[: len(tensor.data)].view(numpy_type(tensor.type)).reshape(tensor.shape)
        import torch

        held = torch.from_numpy(memory).to(self._kernel.device, copy=True)
        return held, held[: len(tensor.data)].view(getattr(torch, TYPE_NAMES[tensor.type])).reshape(tensor.shape)
