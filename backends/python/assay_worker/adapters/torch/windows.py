"""Convolutions, poolings and Resize."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.linalg import vector_norm
from torch.nn import functional

from assay_worker.adapters.torch.layer import Kernel, Layer, on_image_axes, pad_list, positive_axes, require


def for_rank(name: str, x: Tensor) -> Any:
    """Such as conv2d for "conv"."""
    require(3 <= x.dim() <= 5, "shape", f"{name} of {x.dim() - 2} dimensions")
    return getattr(functional, f"{name}{x.dim() - 2}d")


def split_padding(totals: Sequence[int], is_more_after: bool) -> tuple[list[int], list[int]]:
    less, more = [total // 2 for total in totals], [total - total // 2 for total in totals]
    return (less, more) if is_more_after else (more, less)


class Window:
    def __init__(self, layer: Layer, x: Tensor, kernel: Sequence[int] = ()) -> None:
        self.extents = list(x.shape[2:])
        rank = len(self.extents)
        self.kernel = list(layer.get("kernel_shape", kernel))
        self.strides = layer.get("strides") or [1] * rank
        self.dilations = layer.get("dilations") or [1] * rank
        self.spans = [(k - 1) * d + 1 for k, d in zip(self.kernel, self.dilations, strict=True)]
        self.auto_pad = layer.get("auto_pad", "NOTSET")
        pads = layer.get("pads") or [0] * 2 * rank
        self.before, self.after = pads[:rank], pads[rank:]
        if self.auto_pad.startswith("SAME"):
            axes = zip(self.extents, self.strides, self.spans, strict=True)
            totals = [max((-(-n // stride) - 1) * stride + span - n, 0) for n, stride, span in axes]
            self.before, self.after = split_padding(totals, self.auto_pad == "SAME_UPPER")

    def padded(self, x: Tensor, value: float = 0, overhang: Sequence[int] = ()) -> Tensor:
        after = [a + b for a, b in zip(self.after, overhang or [0] * len(self.after), strict=True)]
        return torch.constant_pad_nd(x, pad_list(self.before, after), value)

    def fits_pooling(self) -> bool:
        """Whether PyTorch's poolings take this padding themselves."""
        return self.before == self.after and all(2 * p <= k for p, k in zip(self.before, self.kernel, strict=True))

    def overhang(self, layer: Layer) -> list[int]:
        """How far ceil_mode makes the last window reach past the padding of each axis."""
        if not layer.get("ceil_mode", 0) or self.auto_pad != "NOTSET":
            return [0] * len(self.extents)
        amounts = []
        for n, stride, span, before, after in zip(
            self.extents, self.strides, self.spans, self.before, self.after, strict=True
        ):
            amount = -(before + n + after - span) % stride
            is_behind_input = after + amount >= span
            require(not is_behind_input or layer.opset >= 22, "attribute", "window that lies behind the input")
            amounts.append(amount - stride if is_behind_input else amount)
        return amounts


def conv(layer: Layer, x: Tensor, w: Tensor, bias: Tensor | None = None) -> Tensor:
    require(x.shape[1], "shape", "convolution without input channels")
    window = Window(layer, x, w.shape[2:])
    x, padding = (x, window.before) if window.before == window.after else (window.padded(x), 0)
    return for_rank("conv", x)(x, w, bias, window.strides, padding, window.dilations, layer.get("group", 1))


def conv_integer(
    layer: Layer, x: Tensor, w: Tensor, x_zero: Tensor | None = None, w_zero: Tensor | None = None
) -> Tensor:
    x = x.int() - (0 if x_zero is None else x_zero.reshape(()))
    w = w.int() - (0 if w_zero is None else w_zero.reshape(-1, *[1] * (w.dim() - 1)))
    return conv(layer, x, w)


def conv_transpose(layer: Layer, x: Tensor, w: Tensor, bias: Tensor | None = None) -> Tensor:
    require(x.shape[1], "shape", "convolution without input channels")
    window = Window(layer, x, w.shape[2:])
    extra = layer.get("output_padding") or [0] * len(window.extents)
    axes = list(zip(window.extents, window.strides, window.spans, extra, strict=True))
    full = [(n - 1) * stride + span + more for n, stride, span, more in axes]
    wanted = layer.get("output_shape")
    if not wanted and window.auto_pad.startswith("SAME"):
        wanted = [n * stride for n, stride, *_ in axes]
    before, after = window.before, window.after
    if wanted:
        totals = [have - want for have, want in zip(full, wanted, strict=True)]
        require(min(totals) >= 0, "attribute", "ConvTranspose whose output is longer than its windows")
        before, after = split_padding(totals, window.auto_pad == "SAME_UPPER")
    # PyTorch crops both ends alike, and the rest is cropped here.
    both = list(map(min, before, after))
    y = for_rank("conv_transpose", x)(x, w, bias, window.strides, both, extra, layer.get("group", 1), window.dilations)
    for axis, length in enumerate(full):
        y = y.narrow(2 + axis, before[axis] - both[axis], length - before[axis] - after[axis])
    return y


def max_pool(layer: Layer, x: Tensor) -> Tensor | list[Tensor]:
    window, pool = Window(layer, x), for_rank("max_pool", x)
    overhang = window.overhang(layer)
    arguments = window.kernel, window.strides, window.before, window.dilations
    if layer.wants(1):
        layer.expect("storage_order", 0)
        require(window.fits_pooling(), "attribute", "MaxPool with indices and uneven or wide padding")
        y, within_plane = pool(x, *arguments, ceil_mode=max(overhang) > 0, return_indices=True)
        planes = torch.arange(x.shape[0] * x.shape[1], device=x.device).reshape(*x.shape[:2], *[1] * (x.dim() - 2))
        return [y, within_plane + planes * math.prod(window.extents)]
    layer.ignore("storage_order")
    if window.fits_pooling():
        return pool(x, *arguments, ceil_mode=max(overhang) > 0)
    lowest = -math.inf if x.is_floating_point() else torch.iinfo(x.dtype).min
    return pool(window.padded(x, lowest, overhang), window.kernel, window.strides, 0, window.dilations)


def average_pool(layer: Layer, x: Tensor) -> Tensor:
    window, pool = Window(layer, x), for_rank("avg_pool", x)
    require(window.spans == window.kernel, "attribute", "AveragePool with dilations")
    overhang, counts_padding = window.overhang(layer), bool(layer.get("count_include_pad", 0))
    if window.fits_pooling():
        return pool(x, window.kernel, window.strides, window.before, max(overhang) > 0, counts_padding)
    require(counts_padding and not any(overhang), "attribute", "AveragePool with uneven or wide padding")
    return pool(window.padded(x), window.kernel, window.strides)


def lp_pool(layer: Layer, x: Tensor) -> Tensor:
    """PyTorch's takes no magnitudes and has no padding."""
    window, pool = Window(layer, x), for_rank("lp_pool", x)
    require(window.spans == window.kernel, "attribute", "LpPool with dilations")
    kernel = window.kernel[0] if x.dim() == 3 else window.kernel
    return pool(window.padded(x.abs(), 0, window.overhang(layer)), layer.get("p", 2), kernel, window.strides)


def image_axes(x: Tensor) -> list[int]:
    require(x.dim() > 2, "shape", "pooling of 0 dimensions")
    return list(range(2, x.dim()))


def resized_extents(layer: Layer, x: Tensor, scales: Tensor | None, sizes: Tensor | None) -> dict[int, int]:
    """By axis, for those that change."""
    axes = positive_axes(layer.get("axes") or range(x.dim()), x.dim())
    if sizes is not None and sizes.numel():
        layer.expect("keep_aspect_ratio_policy", "stretch")
        extents = sizes.tolist()
    else:
        assert scales is not None
        layer.ignore("keep_aspect_ratio_policy")
        extents = [x.shape[axis] * scale for axis, scale in zip(axes, scales.tolist(), strict=True)]
        # Some of its kernels then follow the scale, and others the ratio of the extents.
        require(all(n.is_integer() for n in extents), "attribute", "one meaning for a scale that leaves a fraction")
    return {axis: int(n) for axis, n in sorted(zip(axes, extents, strict=True)) if n != x.shape[axis]}


def interpolation(layer: Layer, extents: list[int]) -> dict[str, Any]:
    """The options of interpolate() that mean the same as the layer's attributes."""
    mode, rounding = layer.get("mode", "nearest"), layer.get("nearest_mode", "round_prefer_floor")
    positions = layer.get("coordinate_transformation_mode", "half_pixel")
    if positions == "half_pixel_symmetric" or (positions == "pytorch_half_pixel" and 1 not in extents):
        positions = "half_pixel"
    smooths, excludes = bool(layer.get("antialias", 0)), bool(layer.get("exclude_outside", 0))
    coefficient = layer.get("cubic_coeff_a", -0.75)
    if mode == "nearest":
        modes = {("asymmetric", "floor"): "nearest", ("half_pixel", "round_prefer_ceil"): "nearest-exact"}
        require((positions, rounding) in modes, "attribute", f"nearest Resize with {positions} and {rounding}")
        return {"mode": modes[positions, rounding]}
    allowed = ["half_pixel"] if smooths else ["half_pixel", "align_corners"]
    require(positions in allowed, "attribute", f"{'antialiased' if smooths else mode} Resize with {positions}")
    require(excludes or not smooths, "attribute", "antialiased Resize without exclude_outside")
    if mode == "cubic":
        is_same = (coefficient, excludes) == ((-0.5, True) if smooths else (-0.75, False))
        require(is_same, "attribute", "cubic Resize with this cubic_coeff_a and exclude_outside")
    name = {2: "bi", 3: "tri"}.get(len(extents), "") + mode
    return {"mode": name, "align_corners": positions == "align_corners", "antialias": smooths}


def resize(
    layer: Layer, x: Tensor, _region: Tensor | None = None, scales: Tensor | None = None, sizes: Tensor | None = None
) -> Tensor:
    layer.ignore("extrapolation_value")  # Like the region, it is for tf_crop_and_resize, which is refused.
    extents = resized_extents(layer, x, scales, sizes)
    # The cubic and antialiased kernels have exactly two axes.
    for axis in reversed(range(x.dim())):
        if len(extents) < 2:
            extents.setdefault(axis, x.shape[axis])
    axes = sorted(extents)
    size = [extents[axis] for axis in axes]
    options = interpolation(layer, size)
    require(x.is_floating_point() or "align_corners" not in options, "dtype", "exact interpolation of integers")
    require(1 <= len(axes) <= 3, "shape", f"Resize of {len(axes)} axes")
    return on_image_axes(x, axes, lambda image: functional.interpolate(image, size, **options))


def grid_sample(layer: Layer, x: Tensor, grid: Tensor) -> Tensor:
    require(x.dtype == grid.dtype, "dtype", "GridSample whose grid has another type than its input")
    mode = "bi" + layer.get("mode", "linear").removeprefix("bi")
    aligns = bool(layer.get("align_corners", 0))
    return functional.grid_sample(
        x, grid, mode.replace("binearest", "nearest"), layer.get("padding_mode", "zeros"), aligns
    )


KERNELS: dict[str, Kernel] = {
    "AveragePool": average_pool,
    "Conv": conv,
    "ConvInteger": conv_integer,
    "ConvTranspose": conv_transpose,
    "GlobalAveragePool": lambda _layer, x: x.mean(image_axes(x), keepdim=True),
    "GlobalLpPool": lambda layer, x: vector_norm(x, layer.get("p", 2), image_axes(x), keepdim=True),
    "GlobalMaxPool": lambda _layer, x: x.amax(image_axes(x), keepdim=True),
    "GridSample": grid_sample,
    "LpPool": lp_pool,
    "MaxPool": max_pool,
    "Resize": resize,
}
