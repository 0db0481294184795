"""Operators that move elements, or make a tensor from a shape."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from assay_worker.adapters.torch.layer import (
    Kernel,
    Layer,
    from_message,
    on_image_axes,
    pad_list,
    positive_axes,
    require,
    to_dtype,
)

PAD_MODES = {"reflect": "reflect", "edge": "replicate", "wrap": "circular"}
CONSTANT_TYPES = {
    "value_float": torch.float32,
    "value_floats": torch.float32,
    "value_int": torch.int64,
    "value_ints": torch.int64,
}


def reshape(layer: Layer, x: Tensor, shape: Tensor) -> Tensor:
    copies_zero = not layer.get("allowzero", 0)
    return x.reshape([x.shape[axis] if n == 0 and copies_zero else n for axis, n in enumerate(shape.tolist())])


def flatten(layer: Layer, x: Tensor) -> Tensor:
    axis = layer.get("axis", 1)
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


def squeeze(layer: Layer, x: Tensor, given_axes: Tensor | None = None) -> Tensor:
    axes = layer.ints("axes", given_axes)
    return x.squeeze() if axes is None else x.squeeze(sorted(set(positive_axes(axes, x.dim()))))


def unsqueeze(layer: Layer, x: Tensor, given_axes: Tensor | None = None) -> Tensor:
    axes = layer.ints("axes", given_axes) or []
    for axis in sorted(positive_axes(axes, x.dim() + len(axes))):
        x = x.unsqueeze(axis)
    return x


def transpose(layer: Layer, x: Tensor) -> Tensor:
    return x.permute(layer.get("perm") or list(reversed(range(x.dim())))).contiguous()


def split(layer: Layer, x: Tensor, given_sizes: Tensor | None = None) -> list[Tensor]:
    layer.ignore("num_outputs")
    axis, count = layer.get("axis", 0), len(layer.outputs)
    extent = x.shape[axis]
    size = -(-extent // count)
    sizes = layer.ints("split", given_sizes) or [max(min(size, extent - i * size), 0) for i in range(count)]
    return list(x.split(sizes, axis))


def slice_axis(x: Tensor, axis: int, start: int, end: int, step: int) -> Tensor:
    extent = x.shape[axis]
    start, end = (index + extent if index < 0 else index for index in (start, end))
    if step < 0:  # PyTorch steps only forwards.
        x, start, end = x.flip(axis), extent - 1 - max(start, 0), extent - 1 - end
    start, end = (min(max(index, 0), extent) for index in (start, end))
    return x[(slice(None),) * axis + (slice(start, end, min(abs(step), extent + 1)),)]


def strided_slice(
    layer: Layer, x: Tensor, starts: Tensor, ends: Tensor, axes: Tensor | None = None, steps: Tensor | None = None
) -> Tensor:
    listed = positive_axes(range(len(starts)) if axes is None else axes.tolist(), x.dim())
    strides = [1] * len(starts) if steps is None else steps.tolist()
    for arguments in zip(listed, starts.tolist(), ends.tolist(), strides, strict=True):
        x = slice_axis(x, *arguments)
    return x


def pad(layer: Layer, x: Tensor, pads: Tensor, value: Tensor | None = None, axes: Tensor | None = None) -> Tensor:
    listed = positive_axes(range(x.dim()) if axes is None else axes.tolist(), x.dim())
    before, after = [0] * x.dim(), [0] * x.dim()
    for axis, first, last in zip(listed, *pads.reshape(2, len(listed)).tolist(), strict=True):
        before[axis], after[axis] = first, last
    mode = layer.get("mode", "constant")
    if mode == "constant":
        return torch.constant_pad_nd(x, pad_list(before, after), 0 if value is None else value.item())
    require(min([0, *before, *after]) == 0, "attribute", f"Pad with mode={mode} that crops")
    padded = [axis for axis in range(x.dim()) if before[axis] or after[axis]]
    amounts = pad_list([before[axis] for axis in padded], [after[axis] for axis in padded])
    return on_image_axes(x, padded, lambda image: functional.pad(image, amounts, PAD_MODES[mode])) if padded else x


def swap_channel_factors(x: Tensor, first: int, second: int) -> Tensor:
    return x.unflatten(1, (first, second)).transpose(1, 2).flatten(1, 2)


def depth_to_space(layer: Layer, x: Tensor) -> Tensor:
    """PyTorch's order of channels is ONNX's CRD."""
    size = layer.get("blocksize")
    if layer.get("mode", "DCR") == "DCR":
        x = swap_channel_factors(x, size * size, x.shape[1] // (size * size))
    return functional.pixel_shuffle(x, size)


def space_to_depth(layer: Layer, x: Tensor) -> Tensor:
    size = layer.get("blocksize")
    y = functional.pixel_unshuffle(x, size)
    return swap_channel_factors(y, x.shape[1], size * size) if layer.get("mode", "DCR") == "DCR" else y


def triangle(layer: Layer, x: Tensor, k: Tensor | None = None) -> Tensor:
    return (torch.triu if layer.get("upper", 1) else torch.tril)(x, 0 if k is None else k.item())


def reverse_within_lengths(x: Tensor, lengths: Tensor) -> Tensor:
    """`x` has time first and the batch second."""
    require(bool(((lengths >= 0) & (lengths <= len(x))).all()), "other", "result for a length that is out of range")
    steps = torch.arange(len(x), device=x.device)[:, None]
    return x[torch.where(steps < lengths, lengths - 1 - steps, steps), torch.arange(x.shape[1], device=x.device)]


def reverse_sequence(layer: Layer, x: Tensor, lengths: Tensor) -> Tensor:
    axes = [layer.get("time_axis", 0), layer.get("batch_axis", 1)]
    return reverse_within_lengths(x.movedim(axes, [0, 1]), lengths).movedim([0, 1], axes)


def dropout(layer: Layer, x: Tensor, _ratio: Tensor | None = None, is_training: Tensor | None = None) -> list[Tensor]:
    layer.ignore("seed", "ratio")
    require(is_training is None or not is_training.item(), "attribute", "Dropout with ONNX's random numbers")
    return [functional.dropout(x, training=False), torch.ones_like(x, dtype=torch.bool)]


def shape_of(layer: Layer, x: Tensor) -> Tensor:
    return torch.tensor(x.shape[layer.get("start", 0) : layer.get("end")], dtype=torch.int64, device=layer.device)


def constant(layer: Layer) -> Tensor:
    for name, dtype in CONSTANT_TYPES.items():
        if (numbers := layer.get(name)) is not None:
            return torch.tensor(numbers, dtype=dtype, device=layer.device)
    require(layer.get("value") is not None, "dtype", "Constant of strings or of ONNX's sparse tensors")
    return from_message(layer.get("value"), layer.device)


def constant_of_shape(layer: Layer, shape: Tensor) -> Tensor:
    given = layer.get("value")
    value = torch.zeros((), device=layer.device) if given is None else from_message(given, layer.device)
    return value.reshape(()).expand(shape.tolist()).contiguous()


def eye_like(layer: Layer, x: Tensor) -> Tensor:
    code = layer.get("dtype")
    y = torch.zeros_like(x, dtype=x.dtype if code is None else to_dtype(code))
    y.diagonal(layer.get("k", 0)).fill_(1)
    return y


def arange(layer: Layer, start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
    layer.expect("stash_type", 1)
    return torch.arange(start.item(), limit.item(), delta.item(), dtype=start.dtype, device=layer.device)


KERNELS: dict[str, Kernel] = {
    "Concat": lambda layer, *parts: torch.cat(parts, layer.get("axis")),
    "Constant": constant,
    "ConstantOfShape": constant_of_shape,
    "DepthToSpace": depth_to_space,
    "Dropout": dropout,
    "Expand": lambda _layer, x, shape: x.expand(torch.broadcast_shapes(x.shape, shape.tolist())).contiguous(),
    "EyeLike": eye_like,
    "Flatten": flatten,
    "Identity": lambda _layer, x: x.clone(),
    "Pad": pad,
    "Range": arange,
    "Reshape": reshape,
    "ReverseSequence": reverse_sequence,
    "Shape": shape_of,
    "Size": lambda layer, x: torch.tensor(x.numel(), device=layer.device),
    "Slice": strided_slice,
    "SpaceToDepth": space_to_depth,
    "Split": split,
    "Squeeze": squeeze,
    "Tile": lambda _layer, x, repeats: x.repeat(repeats.tolist()),
    "Transpose": transpose,
    "Trilu": triangle,
    "Unsqueeze": unsqueeze,
}
