"""Quantization, and products of 8-bit integers. Scales that are powers of two make exact ties."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
import torch
from torch.nn import functional

from recipes.case import Case, onnx_runtime, pytorch, tensorflow
from recipes.inputs import given, normal, whole

unsigned = partial(whole, 0, 255, dtype=np.uint8)
signed = partial(whole, -128, 127, dtype=np.int8)
CONVOLVE = partial(functional.conv2d, stride=2, padding=1)
WINDOW: dict[str, Any] = {"strides": [2, 2], "pads": [1, 1, 1, 1]}


def _along(axis: int, values: Any, x: Any) -> Any:
    return values.reshape([-1 if i == axis else 1 for i in range(x.ndim)])


def _dequantize(x: Any, scale: Any, zero: Any, axis: int = 0) -> Any:
    return (x.double() - _along(axis, zero, x)) * _along(axis, scale, x)


def _quantize(x: Any, scale: Any, zero: Any, axis: int = 0) -> Any:
    limits = torch.iinfo(zero.dtype)
    scales, zeros = (values.float().expand(x.shape[axis]).contiguous() for values in (scale, zero))
    on_grid = torch.fake_quantize_per_channel_affine(x, scales, zeros.int(), axis, limits.min, limits.max)
    return (on_grid / _along(axis, scale, x) + _along(axis, zero, x)).round().to(zero.dtype)


def _integer_product(multiply: Any, x: Any, w: Any, x_zero: Any, w_zero: Any) -> Any:
    return multiply(x.double() - x_zero, w.double() - w_zero).int()


def _linear_product(multiply: Any, *inputs: Any) -> Any:
    x, w, result, bias = inputs[:3], inputs[3:6], inputs[6:8], inputs[8:]
    return _quantize(multiply(_dequantize(*x), _dequantize(*w), *(b * x[1] * w[1] for b in bias)), *result)


def _space_to_batch(x: Any, zero: Any) -> Any:
    offset = tf.cast(zero, tf.int32)
    return tf.cast(tf.space_to_batch_nd(tf.cast(x, tf.int32) - offset, [2, 3], [[1, 0], [0, 2]]) + offset, x.dtype)


def _cases() -> Iterator[Case]:
    ties = given(np.concatenate([np.arange(-3, 3, 0.25), [-999, -70, 62.25, 62.75, 999]]))
    u8_grid = given(0.5), given(131, np.uint8)
    channel_grids = given([0.25, 0.03125, 0.5]), given([-7, 0, 100], np.int8)
    yield pytorch("QuantizeLinear", "ties_u8", _quantize, ties, *u8_grid)
    yield pytorch("QuantizeLinear", "ties_i8", _quantize, ties, given(0.5), given(-3, np.int8))
    yield pytorch("QuantizeLinear", "channels", partial(_quantize, axis=1), normal(2, 3, 7, scale=9), *channel_grids)
    yield pytorch("DequantizeLinear", "u8", _dequantize, unsigned(3, 7), given(0.037), given(131, np.uint8))
    yield pytorch("DequantizeLinear", "channels", _dequantize, signed(3, 7), *channel_grids, axis=0)
    yield onnx_runtime("DynamicQuantizeLinear", "plain", normal(3, 7))

    zeros = given(131, np.uint8), given(90, np.uint8)
    image, kernels = unsigned(1, 2, 5, 6), unsigned(3, 2, 3, 3)
    yield pytorch(
        "MatMulInteger", "offsets", partial(_integer_product, torch.matmul), unsigned(3, 9), unsigned(9, 4), *zeros
    )
    yield pytorch("ConvInteger", "padded", partial(_integer_product, CONVOLVE), image, kernels, *zeros, **WINDOW)
    result = given(64), given(120, np.uint8)
    yield pytorch(
        "QLinearMatMul",
        "offsets",
        partial(_linear_product, torch.matmul),
        unsigned(3, 9),
        *u8_grid,
        unsigned(9, 4),
        *u8_grid,
        *result,
    )
    weights = signed(3, 2, 3, 3), channel_grids[0], given([0, 0, 0], np.int8)
    bias = whole(-9999, 9999, 3, dtype=np.int32)
    yield pytorch(
        "QLinearConv",
        "channels",
        partial(_linear_product, CONVOLVE),
        image,
        *u8_grid,
        *weights,
        *result,
        bias,
        **WINDOW,
    )

    blocks: dict[str, Any] = {"block_shape": [2, 3], "pads": [1, 0, 0, 2], "layout": "channels_last"}
    yield tensorflow("SpaceToBatchNd", "quantized_u8", _space_to_batch, unsigned(2, 5, 4, 3), zeros[0], **blocks)
    yield tensorflow(
        "SpaceToBatchNd", "quantized_i8", _space_to_batch, signed(2, 5, 4, 3), given(-20, np.int8), **blocks
    )


def cases() -> list[Case]:
    return list(_cases())
