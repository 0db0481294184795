"""Operators that work along axes: reductions, ranks, running sums and the softmaxes."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.linalg import vector_norm

from assay_worker.adapters.torch.layer import Kernel, Layer, positive_axes, require


def product(x: Tensor, axes: list[int]) -> Tensor:
    """PyTorch multiplies along one axis only."""
    kept = x.dim() - len(axes)
    return x.movedim(axes, list(range(kept, x.dim()))).flatten(kept).prod(-1, dtype=x.dtype)


def total(x: Tensor, axes: list[int]) -> Tensor:
    return x.sum(axes, dtype=x.dtype)


REDUCTIONS: dict[str, Callable[[Tensor, list[int]], Tensor]] = {
    "ReduceL1": lambda x, axes: vector_norm(x, 1, axes) if x.is_floating_point() else total(x.abs(), axes),
    "ReduceL2": lambda x, axes: vector_norm(x, 2, axes),
    "ReduceLogSum": lambda x, axes: total(x, axes).log(),
    "ReduceLogSumExp": torch.logsumexp,
    "ReduceMax": torch.amax,
    "ReduceMean": torch.mean,
    "ReduceMin": torch.amin,
    "ReduceProd": product,
    "ReduceSum": total,
    "ReduceSumSquare": lambda x, axes: total(x * x, axes),
}


def reduce(layer: Layer, x: Tensor, given_axes: Tensor | None = None) -> Tensor:
    is_empty_none = layer.get("noop_with_empty_axes", 0)
    listed = layer.ints("axes", given_axes) or ([] if is_empty_none else range(x.dim()))
    axes = sorted(set(positive_axes(listed, x.dim())))
    # To PyTorch, no axes means all of them.
    y = REDUCTIONS[layer.op](x, axes) if axes else REDUCTIONS[layer.op](x.unsqueeze(0), [0])
    require(y.dtype == x.dtype, "dtype", f"{layer.op} that gives integers")
    return y.reshape([1 if i in axes else n for i, n in enumerate(x.shape)]) if layer.get("keepdims", 1) else y


def arg_extreme(layer: Layer, x: Tensor) -> Tensor:
    find = torch.argmax if layer.op == "ArgMax" else torch.argmin
    axis, keeps = layer.get("axis", 0), bool(layer.get("keepdims", 1))
    if layer.get("select_last_index", 0):
        return x.shape[axis] - 1 - find(x.flip(axis), axis, keeps)
    return find(x, axis, keeps)


def top_k(layer: Layer, x: Tensor, k: Tensor) -> list[Tensor]:
    """ONNX puts the lower index first among equals. A stable sort does, and torch.topk does not."""
    layer.ignore("sorted")
    axis = layer.get("axis", -1)
    ranked = torch.sort(x, dim=axis, descending=bool(layer.get("largest", 1)), stable=True)
    return [part.narrow(axis, 0, k.item()) for part in ranked]


def cumulative_sum(layer: Layer, x: Tensor, given_axis: Tensor) -> Tensor:
    axis, is_reverse = given_axis.item(), layer.get("reverse", 0)
    terms = x.flip(axis) if is_reverse else x
    if layer.get("exclusive", 0) and x.shape[axis]:
        terms = torch.cat([torch.zeros_like(x.narrow(axis, 0, 1)), terms.narrow(axis, 0, x.shape[axis] - 1)], axis)
    y = torch.cumsum(terms, axis, dtype=x.dtype)
    return y.flip(axis) if is_reverse else y


def hardmax(x: Tensor, axis: int) -> Tensor:
    return torch.zeros_like(x).scatter(axis, x.argmax(axis, keepdim=True), 1)


def along_rows(function: Callable[[Tensor, int], Tensor]) -> Kernel:
    def kernel(layer: Layer, x: Tensor) -> Tensor:
        if layer.opset >= 13:
            return function(x, layer.get("axis", -1))
        axis = layer.get("axis", 1)
        return function(x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:])), 1).reshape(x.shape)

    return kernel


KERNELS: dict[str, Kernel] = {
    **dict.fromkeys(REDUCTIONS, reduce),
    "ArgMax": arg_extreme,
    "ArgMin": arg_extreme,
    "CumSum": cumulative_sum,
    "Hardmax": along_rows(hardmax),
    "LogSoftmax": along_rows(torch.log_softmax),
    "Softmax": along_rows(torch.softmax),
    "TopK": top_k,
}
