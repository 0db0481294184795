"""Operators that read or write at indices."""

import math

import torch
from torch import Tensor

from assay_worker.adapters.torch.layer import Kernel, Layer, require

SCATTER_REDUCTIONS = {"add": "sum", "mul": "prod", "max": "amax", "min": "amin", "mean": "mean"}


def from_start(indices: Tensor, extent: int) -> Tensor:
    """Checks the range too: on CUDA, an index that is out of range makes the device unusable."""
    indices = indices.long()
    require(
        bool(((indices >= -extent) & (indices < extent)).all()), "other", "result for an index that is out of range"
    )
    return torch.where(indices < 0, indices + extent, indices)


def gather(layer: Layer, x: Tensor, indices: Tensor) -> Tensor:
    axis = layer.get("axis", 0) % x.dim()
    y = x.index_select(axis, from_start(indices, x.shape[axis]).reshape(-1))
    return y.reshape([*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]])


def gather_elements(layer: Layer, x: Tensor, indices: Tensor) -> Tensor:
    axis = layer.get("axis", 0)
    return x.gather(axis, from_start(indices, x.shape[axis]))


def as_rows(x: Tensor, indices: Tensor, batch_axes: int) -> tuple[Tensor, Tensor]:
    """`x` as a matrix in which each tuple of indices names a row, and the numbers of those rows."""
    indexed = batch_axes + indices.shape[-1]
    batches = torch.arange(math.prod(x.shape[:batch_axes]), device=x.device)
    rows = batches.reshape([*x.shape[:batch_axes], *[1] * (indices.dim() - 1 - batch_axes)]).expand(indices.shape[:-1])
    for index, extent in zip(indices.unbind(-1), x.shape[batch_axes:indexed], strict=True):
        rows = rows * extent + from_start(index, extent)
    return x.reshape(math.prod(x.shape[:indexed]), math.prod(x.shape[indexed:])), rows.reshape(-1)


def gather_nd(layer: Layer, x: Tensor, indices: Tensor) -> Tensor:
    batch_axes = layer.get("batch_dims", 0)
    matrix, rows = as_rows(x, indices, batch_axes)
    return matrix.index_select(0, rows).reshape([*indices.shape[:-1], *x.shape[batch_axes + indices.shape[-1] :]])


def scatter(layer: Layer, x: Tensor, axis: int, indices: Tensor, updates: Tensor) -> Tensor:
    reduction = layer.get("reduction", "none")
    if reduction == "none":
        return x.scatter(axis, indices, updates)
    require(reduction in SCATTER_REDUCTIONS, "attribute", f"{layer.op} with reduction={reduction}")
    return x.scatter_reduce(axis, indices, updates, SCATTER_REDUCTIONS[reduction])


def scatter_elements(layer: Layer, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    axis = layer.get("axis", 0)
    return scatter(layer, x, axis, from_start(indices, x.shape[axis]), updates)


def scatter_nd(layer: Layer, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    matrix, rows = as_rows(x, indices, 0)
    updates = updates.reshape(len(rows), matrix.shape[1])
    return scatter(layer, matrix, 0, rows[:, None].expand_as(updates), updates).reshape(x.shape)


def one_hot(layer: Layer, indices: Tensor, depth: Tensor, values: Tensor) -> Tensor:
    classes, indices = int(depth.item()), indices.long()
    is_on = torch.where(indices < 0, indices + classes, indices)[..., None] == torch.arange(
        classes, device=layer.device
    )
    return torch.where(is_on, values[1], values[0]).movedim(-1, layer.get("axis", -1))


KERNELS: dict[str, Kernel] = {
    "Gather": gather,
    "GatherElements": gather_elements,
    "GatherND": gather_nd,
    "OneHot": one_hot,
    "ScatterElements": scatter_elements,
    "ScatterND": scatter_nd,
}
