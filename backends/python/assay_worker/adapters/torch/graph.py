"""Runs a model layer by layer, and tells PyTorch's refusals from its failures."""

import contextlib
import inspect
import re
from collections.abc import Iterator, Mapping
from typing import Any

import onnx
import torch

from assay_worker.adapters.torch.layer import Kernel, Layer, from_array, from_message, require, to_dtype
from assay_worker.arrays import BF16_BITS, Array, run_on_arrays
from assay_worker.runtime import BackendError, Tensor, UnsupportedError, explain

ONNX_DOMAINS = ("", "ai.onnx")
OLDEST_OPSET = 11
INVALID_CASE_KEY = "ai.assay.invalid.rule"
# PyTorch raises the same types for an argument that it declines and for a kernel that breaks.
FAILURE = re.compile(r"INTERNAL ASSERT|CUDA error|CUDNN_STATUS|CUBLAS_STATUS|could not (create|execute)")
MISSING_TYPE = re.compile(r"not implemented for|not supported for|[Uu]nsupported (input )?d?type")


@contextlib.contextmanager
def calling_pytorch(op: str) -> Iterator[None]:
    """Any other exception, such as a TypeError, is a mistake of the adapter's and is reported as Assay's own."""
    try:
        yield
    except (RuntimeError, IndexError, ValueError) as error:
        message = f"{op}: {explain(error)}"
        if FAILURE.search(message):
            raise BackendError(message) from error
        raise UnsupportedError("dtype" if MISSING_TYPE.search(message) else "other", message) from error


def to_array(tensor: torch.Tensor) -> Any:
    if tensor.dtype == torch.bfloat16:
        return tensor.cpu().view(torch.int16).numpy().view(BF16_BITS)
    return tensor.cpu().numpy()


def find_kernel(node: onnx.NodeProto, kernels: Mapping[str, Kernel]) -> Kernel:
    require(node.domain in ONNX_DOMAINS and node.op_type in kernels, "op", f"kernel for {node.op_type}")
    kernel = kernels[node.op_type]
    try:
        inspect.signature(kernel).bind(node, *node.input)
    except TypeError:
        raise UnsupportedError("other", f"PyTorch has no {node.op_type} of {len(node.input)} inputs") from None
    return kernel


class Graph:
    def __init__(self, model: onnx.ModelProto, kernels: Mapping[str, Kernel], device: torch.device) -> None:
        if any(entry.key == INVALID_CASE_KEY for entry in model.metadata_props):
            raise UnsupportedError("op", "PyTorch reads no ONNX, so an invalid model would test only the adapter")
        opset = next((entry.version for entry in model.opset_import if entry.domain in ONNX_DOMAINS), OLDEST_OPSET)
        if opset < OLDEST_OPSET:
            raise UnsupportedError("op", f"the adapter for PyTorch reads opset {OLDEST_OPSET} and later")
        graph = model.graph
        for value in [*graph.input, *graph.output]:
            require(value.type.HasField("tensor_type"), "dtype", "kernels for sequences, maps or optionals")
            to_dtype(value.type.tensor_type.elem_type)
        require(not graph.sparse_initializer, "dtype", "kernels for ONNX's sparse tensors")

        self._device = device
        self._steps = [(find_kernel(node, kernels), Layer(node, opset, device)) for node in graph.node]
        self._constants = {constant.name: from_message(constant, device) for constant in graph.initializer}
        self._inputs = [value.name for value in graph.input if value.name not in self._constants]
        self._outputs = [value.name for value in graph.output]
        self._first_run: tuple[list[Tensor], list[Tensor]] | None = None

    def try_out(self, samples: list[Tensor]) -> None:
        """PyTorch declines a type or a form only when it is called. Any other error is left for `run` to report."""
        if len(samples) != len(self._inputs):
            return
        try:
            self._first_run = samples, self.run(samples)
        except UnsupportedError:
            raise
        except Exception:
            return

    def run(self, inputs: list[Tensor]) -> list[Tensor]:
        first, self._first_run = self._first_run, None
        if first and first[0] == inputs:
            return first[1]
        return run_on_arrays(lambda arrays: self._evaluate(arrays, inputs), inputs)

    def run_encoded(self, inputs: list[bytes]) -> list[bytes]:
        raise UnsupportedError("dtype", "Assay passes only tensors of plain numbers to PyTorch")

    def _evaluate(self, arrays: list[Array], inputs: list[Tensor]) -> list[Array]:
        values = dict(self._constants)
        for name, array, tensor in zip(self._inputs, arrays, inputs, strict=True):
            values[name] = from_array(array, tensor.type == "bf16", self._device)
        for kernel, layer in self._steps:
            with calling_pytorch(layer.op):
                result = kernel(layer, *(values[name] if name else None for name in layer.inputs))
            # An attribute that no mapping knows, as from a later opset, may change the result.
            require(not layer.unread, "attribute", f"{layer.op} with {', '.join(sorted(layer.unread))}")
            results = [result] if isinstance(result, torch.Tensor) else list(result)
            require(not any(layer.outputs[len(results) :]), "other", f"{layer.op} with {len(layer.outputs)} outputs")
            values.update(zip(layer.outputs, results, strict=False))
        with calling_pytorch("an output"):
            return [to_array(values[name]) for name in self._outputs]
