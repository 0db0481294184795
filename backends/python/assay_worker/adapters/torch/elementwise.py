"""Operators that work on each element by itself."""

import functools
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from assay_worker.adapters.torch.layer import Kernel, Layer, require, to_dtype

SAME_NAME = (
    "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Exp Expm1 Floor IsNaN Log Log1p Neg Reciprocal Relu Round "
    "Sigmoid Sign Sin Sinh Sqrt Tan Tanh Add Sub Mul Where"
)
OTHER_NAME = {
    "And": torch.logical_and,
    "Or": torch.logical_or,
    "Xor": torch.logical_xor,
    "Not": torch.logical_not,
    "BitwiseAnd": torch.bitwise_and,
    "BitwiseOr": torch.bitwise_or,
    "BitwiseXor": torch.bitwise_xor,
    "BitwiseNot": torch.bitwise_not,
    "Equal": torch.eq,
    "Greater": torch.gt,
    "GreaterOrEqual": torch.ge,
    "Less": torch.lt,
    "LessOrEqual": torch.le,
    "HardSwish": functional.hardswish,
    "Mish": functional.mish,
    "Softsign": functional.softsign,
}
# Above its threshold PyTorch's softplus returns x. The default of 20 is meant for f32; from 40 on, f64 agrees too.
SOFTPLUS_THRESHOLD = 40
QUANTIZED_TYPES = {torch.int8: "qint8", torch.uint8: "quint8"}


def without_attributes(function: Callable[..., Tensor]) -> Kernel:
    return lambda _layer, *inputs: function(*inputs)


def erf(layer: Layer, x: Tensor) -> Tensor:
    require(x.is_floating_point(), "dtype", "Erf that gives integers")
    return torch.erf(x)


def selu(layer: Layer, x: Tensor) -> Tensor:
    return torch.ops.aten.elu(x, layer.get("alpha", 1.6732631921768188), layer.get("gamma", 1.0507010221481323))


def hard_sigmoid(layer: Layer, x: Tensor) -> Tensor:
    alpha, beta = layer.get("alpha", 0.2), layer.get("beta", 0.5)
    # PyTorch's is x / 6 + 1 / 2. ONNX's alpha is an f32, which in f64 is not 1 / 6.
    is_same = (alpha, beta) == (float(np.float32(1 / 6)), 0.5) and x.dtype != torch.float64
    return functional.hardsigmoid(x) if is_same else torch.clamp(x * alpha + beta, 0, 1)


def require_no_nan(layer: Layer, x: Tensor) -> None:
    require(not x.isnan().any(), "other", f"{layer.op} that gives 0 for a NaN")


def shrink(layer: Layer, x: Tensor) -> Tensor:
    limit, bias = layer.get("lambd", 0.5), layer.get("bias", 0.0)
    require(limit >= 0 and bias in (0, limit), "attribute", "Shrink whose bias is neither 0 nor lambd")
    require_no_nan(layer, x)
    return (functional.softshrink if bias else functional.hardshrink)(x, limit)


def thresholded_relu(layer: Layer, x: Tensor) -> Tensor:
    require_no_nan(layer, x)
    return functional.threshold(x, layer.get("alpha", 1.0), 0)


def prelu(layer: Layer, x: Tensor, slope: Tensor) -> Tensor:
    require(slope.isfinite().all(), "other", "PRelu that keeps a 0 whose slope is not finite")
    return torch.ops.aten._prelu_kernel(x, slope)  # The kernel behind prelu(), which broadcasts as ONNX does.


def swish(layer: Layer, x: Tensor) -> Tensor:
    alpha = layer.get("alpha", 1.0)
    return functional.silu(x) if alpha == 1 else x * torch.sigmoid(x * alpha)


def is_inf(layer: Layer, x: Tensor) -> Tensor:
    signs = bool(layer.get("detect_negative", 1)), bool(layer.get("detect_positive", 1))
    require(any(signs), "attribute", "IsInf that detects nothing")
    return torch.isinf(x) if all(signs) else torch.isneginf(x) if signs[0] else torch.isposinf(x)


def clip(layer: Layer, x: Tensor, low: Tensor | None = None, high: Tensor | None = None) -> Tensor:
    if low is None and high is None:
        return x
    return torch.clamp(x, *(None if bound is None else bound.reshape(()) for bound in (low, high)))


def divide(layer: Layer, a: Tensor, b: Tensor) -> Tensor:
    return torch.div(a, b, rounding_mode=None if a.is_floating_point() else "trunc")


def power(layer: Layer, base: Tensor, exponent: Tensor) -> Tensor:
    """PyTorch would round an exponent of another type to the base's, so both go to a type that holds them."""
    if base.dtype == exponent.dtype:
        return torch.pow(base, exponent)
    wide = torch.float64 if base.is_floating_point() or exponent.is_floating_point() else torch.int64
    return torch.pow(base.to(wide), exponent.to(wide)).to(base.dtype)


def bit_shift(layer: Layer, x: Tensor, count: Tensor) -> Tensor:
    return (torch.bitwise_left_shift if layer.get("direction") == "LEFT" else torch.bitwise_right_shift)(x, count)


def stacked(terms: tuple[Tensor, ...]) -> Tensor:
    return torch.stack(torch.broadcast_tensors(*terms))


def cast(layer: Layer, x: Tensor, like: Tensor | None = None) -> Tensor:
    layer.ignore("saturate", "round_mode")  # They are for float8.
    return x.to(to_dtype(layer.get("to")) if like is None else like.dtype)


def quantization(layer: Layer, scale: Tensor, zero: Tensor | None, dtype: torch.dtype) -> list[Tensor | float]:
    """The arguments of PyTorch's functions: a scale and a zero point, or one of each for every channel and the axis."""
    layer.expect("block_size", 0)
    require(scale.dtype == torch.float32 and dtype in QUANTIZED_TYPES, "dtype", "quantization but of f32 to 8 bits")
    require(bool((scale > 0).all()), "other", "quantization with a scale that is not positive")
    zero = torch.zeros_like(scale, dtype=torch.int64) if zero is None else zero.long()
    axis = layer.get("axis", 1)
    return [scale.item(), zero.item()] if scale.numel() == 1 else [scale.double(), zero, axis]


def quantize(layer: Layer, x: Tensor, scale: Tensor, zero: Tensor | None = None) -> Tensor:
    layer.ignore("saturate")
    layer.expect("precision", 0)
    declared = layer.get("output_dtype", 0)
    dtype = zero.dtype if zero is not None else to_dtype(declared) if declared else torch.uint8
    arguments = quantization(layer, scale, zero, dtype)
    quantized_type = getattr(torch, QUANTIZED_TYPES[dtype])
    if len(arguments) == 2:
        return torch.quantize_per_tensor(x, *arguments, quantized_type).int_repr()
    return torch.quantize_per_channel(x, *arguments[:2], arguments[2] % x.dim(), quantized_type).int_repr()


def dequantize(layer: Layer, x: Tensor, scale: Tensor, zero: Tensor | None = None) -> Tensor:
    declared = layer.get("output_dtype", 0)
    require(not declared or to_dtype(declared) == torch.float32, "dtype", "dequantization but to f32")
    arguments = quantization(layer, scale, zero, x.dtype)
    if len(arguments) == 2:
        return torch._make_per_tensor_quantized_tensor(x, *arguments).dequantize()
    return torch._make_per_channel_quantized_tensor(x, *arguments[:2], arguments[2] % x.dim()).dequantize()


KERNELS: dict[str, Kernel] = {
    **{name: without_attributes(getattr(torch, name.lower())) for name in SAME_NAME.split()},
    **{name: without_attributes(function) for name, function in OTHER_NAME.items()},
    "BitShift": bit_shift,
    "Cast": cast,
    "CastLike": cast,
    "Celu": lambda layer, x: functional.celu(x, layer.get("alpha", 1.0)),
    "Clip": clip,
    "DequantizeLinear": dequantize,
    "Div": divide,
    "Elu": lambda layer, x: functional.elu(x, layer.get("alpha", 1.0)),
    "Erf": erf,
    "Gelu": lambda layer, x: functional.gelu(x, approximate=layer.get("approximate", "none")),
    "HardSigmoid": hard_sigmoid,
    "IsInf": is_inf,
    "LeakyRelu": lambda layer, x: functional.leaky_relu(x, layer.get("alpha", 0.01)),
    "Max": lambda _layer, *terms: functools.reduce(torch.maximum, terms),
    "Mean": lambda _layer, *terms: stacked(terms).mean(0),
    "Min": lambda _layer, *terms: functools.reduce(torch.minimum, terms),
    "Mod": lambda layer, a, b: (torch.fmod if layer.get("fmod", 0) else torch.remainder)(a, b),
    "Pow": power,
    "PRelu": prelu,
    "QuantizeLinear": quantize,
    "Selu": selu,
    "Shrink": shrink,
    "Softplus": lambda _layer, x: functional.softplus(x, threshold=SOFTPLUS_THRESHOLD),
    "Sum": lambda _layer, *terms: stacked(terms).sum(0),
    "Swish": swish,
    "ThresholdedRelu": thresholded_relu,
}
