"""Products, convolutions, pools, normalizations, resizing and losses."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
import torch
from torch.nn import functional

from recipes.case import Case, onnx_runtime, pytorch, single, tensorflow
from recipes.inputs import given, ints, normal, uniform, whole
from recipes.movement import in_channels_first

IMAGE = normal(2, 4, 6, 7)
EPSILON = single(1e-5)


def _products() -> Iterator[Case]:
    yield pytorch("MatMul", "broadcast", torch.matmul, normal(2, 1, 3, 9), normal(3, 9, 4))
    yield pytorch("MatMul", "vector", torch.matmul, normal(9), normal(2, 9, 4))
    yield pytorch("MatMul", "f16", torch.matmul, normal(3, 9, dtype=np.float16), normal(9, 4, dtype=np.float16))
    yield pytorch("Gemm", "linear", functional.linear, normal(3, 9), normal(5, 9), normal(5), transB=1)
    yield pytorch(
        "Gemm",
        "scaled",
        lambda a, b, c: c.addmm(a.T, b, alpha=0.5, beta=-2),
        normal(9, 3),
        normal(9, 5),
        normal(3, 1),
        transA=1,
        alpha=0.5,
        beta=-2.0,
    )


def _convolutions() -> Iterator[Case]:
    strided = partial(functional.conv2d, stride=(2, 1), padding=(1, 2), dilation=(1, 2), groups=2)
    yield pytorch(
        "Conv",
        "grouped",
        strided,
        IMAGE,
        normal(6, 2, 3, 2),
        normal(6),
        strides=[2, 1],
        pads=[1, 2, 1, 2],
        dilations=[1, 2],
        group=2,
    )
    yield pytorch(
        "Conv", "depthwise_1d", partial(functional.conv1d, groups=3), normal(2, 3, 9), normal(6, 1, 4), group=3
    )
    yield pytorch("Conv", "3d", functional.conv3d, normal(1, 2, 3, 4, 5), normal(3, 2, 2, 3, 2))

    def same(x: Any, w: Any) -> Any:
        return in_channels_first(lambda image: tf.nn.conv2d(image, tf.transpose(w, [2, 3, 1, 0]), 2, "SAME"))(x)

    yield tensorflow("Conv", "same_upper", same, IMAGE, normal(3, 4, 3, 2), strides=[2, 2], auto_pad="SAME_UPPER")

    widening = partial(functional.conv_transpose2d, stride=(2, 3), padding=(1, 0), output_padding=(1, 2), groups=2)
    yield pytorch(
        "ConvTranspose",
        "grouped",
        widening,
        normal(1, 4, 3, 3),
        normal(4, 3, 3, 2),
        normal(6),
        strides=[2, 3],
        pads=[1, 0, 1, 0],
        output_padding=[1, 2],
        group=2,
    )
    yield pytorch(
        "ConvTranspose",
        "dilated_1d",
        partial(functional.conv_transpose1d, dilation=2),
        normal(2, 3, 5),
        normal(3, 2, 3),
        dilations=[2],
    )

    def same_transposed(x: Any, w: Any) -> Any:
        kernel = tf.transpose(w, [2, 3, 1, 0])
        return in_channels_first(lambda image: tf.nn.conv2d_transpose(image, kernel, [1, 6, 8, 2], 2, "SAME"))(x)

    yield tensorflow(
        "ConvTranspose",
        "same_upper",
        same_transposed,
        normal(1, 3, 3, 4),
        normal(3, 2, 3, 3),
        strides=[2, 2],
        auto_pad="SAME_UPPER",
    )


def _pools() -> Iterator[Case]:
    window: dict[str, Any] = {"kernel_shape": [3, 2], "strides": [2, 2], "pads": [1, 0, 1, 0], "ceil_mode": 1}
    theirs: dict[str, Any] = {"kernel_size": (3, 2), "stride": 2, "padding": (1, 0), "ceil_mode": True}
    yield pytorch("MaxPool", "ceil", partial(functional.max_pool2d, **theirs), IMAGE, **window)
    dilated = partial(functional.max_pool2d, kernel_size=2, stride=1, dilation=(2, 3), return_indices=True)
    yield pytorch("MaxPool", "indices", dilated, normal(1, 1, 6, 7), kernel_shape=[2, 2], dilations=[2, 3])
    for name, counts in {"padding_counted": True, "padding_ignored": False}.items():
        average = partial(functional.avg_pool2d, count_include_pad=counts, **theirs)
        yield pytorch("AveragePool", name, average, IMAGE, count_include_pad=int(counts), **window)
    same = in_channels_first(lambda x: tf.nn.avg_pool2d(x, 3, 2, "SAME"))
    yield tensorflow(
        "AveragePool", "same_upper", same, IMAGE, kernel_shape=[3, 3], strides=[2, 2], auto_pad="SAME_UPPER"
    )
    yield pytorch(
        "LpPool",
        "euclidean",
        lambda x: functional.lp_pool2d(x, 2, (3, 2), 2),
        IMAGE,
        kernel_shape=[3, 2],
        strides=[2, 2],
    )
    yield pytorch("GlobalAveragePool", "plain", lambda x: functional.adaptive_avg_pool2d(x, 1), IMAGE)
    yield pytorch("GlobalMaxPool", "plain", lambda x: functional.adaptive_max_pool2d(x, 1), IMAGE)
    yield pytorch("GlobalLpPool", "cubic", lambda x: torch.linalg.vector_norm(x, 3, (2, 3), True), IMAGE, p=3)


def _normalizations() -> Iterator[Case]:
    affine = normal(4), normal(4)
    # With a variance near epsilon, it shows where that is added.
    faint = normal(2, 4, 3, 5, scale=0.005)

    def batch_norm(x: Any, scale: Any, bias: Any, mean: Any, variance: Any) -> Any:
        return functional.batch_norm(x, mean, variance, scale, bias, eps=single(0.01))

    yield pytorch(
        "BatchNormalization", "plain", batch_norm, IMAGE, *affine, normal(4), uniform(0.01, 2, 4), epsilon=0.01
    )
    yield pytorch(
        "InstanceNormalization",
        "faint",
        lambda x, w, b: functional.instance_norm(x, weight=w, bias=b, eps=EPSILON),
        faint,
        *affine,
    )
    yield pytorch(
        "GroupNormalization",
        "faint",
        lambda x, w, b: functional.group_norm(x, 2, w, b, EPSILON),
        faint,
        *affine,
        num_groups=2,
    )
    yield pytorch(
        "LayerNormalization", "faint", lambda x, w: functional.layer_norm(x, [5], w, eps=EPSILON), faint, normal(5)
    )
    yield pytorch(
        "LayerNormalization",
        "statistics",
        lambda x, w, b: torch.native_layer_norm(x, [6, 7], w, b, EPSILON),
        IMAGE,
        normal(6, 7),
        normal(6, 7),
        axis=2,
    )
    yield pytorch(
        "LRN",
        "three_channels",
        lambda x: functional.local_response_norm(x, 3, 0.5, 0.75, 2),
        IMAGE,
        size=3,
        alpha=0.5,
        bias=2.0,
    )
    yield pytorch("LpNormalization", "channels", functional.normalize, IMAGE, axis=1)


def _resized(name: str, size: tuple[int, ...], theirs: dict[str, Any], **attributes: Any) -> Case:
    x = normal(1, 2, *(4, 6, 3)[: len(size)])
    return pytorch(
        "Resize",
        name,
        lambda x, _: functional.interpolate(x, size, **theirs),
        x,
        None,
        None,
        ints(1, 2, *size),
        **attributes,
    )


def _resizing() -> Iterator[Case]:
    transform = "coordinate_transformation_mode"
    yield _resized("nearest_floor", (7, 5), {"mode": "nearest"}, nearest_mode="floor", **{transform: "asymmetric"})
    yield _resized("nearest_ties", (2, 3), {"mode": "nearest-exact"}, nearest_mode="round_prefer_ceil")
    yield _resized("linear", (7, 5), {"mode": "bilinear"}, mode="linear")
    yield _resized(
        "linear_corners",
        (9, 4),
        {"mode": "bilinear", "align_corners": True},
        mode="linear",
        **{transform: "align_corners"},
    )
    yield _resized("linear_3d", (5, 4, 7), {"mode": "trilinear"}, mode="linear", **{transform: "pytorch_half_pixel"})
    yield _resized("cubic", (7, 9), {"mode": "bicubic"}, mode="cubic")
    smoothed: dict[str, Any] = {"antialias": 1, "exclude_outside": 1}
    yield _resized("linear_antialias", (3, 2), {"mode": "bilinear", "antialias": True}, mode="linear", **smoothed)
    yield _resized(
        "cubic_antialias", (3, 4), {"mode": "bicubic", "antialias": True}, mode="cubic", cubic_coeff_a=-0.5, **smoothed
    )
    by_scale = partial(functional.interpolate, scale_factor=(1.75, 0.75), mode="bilinear")
    yield pytorch(
        "Resize", "scales", lambda x, _: by_scale(x), normal(1, 2, 5, 6), None, given([1, 1, 1.75, 0.75]), mode="linear"
    )
    crop = given([0, 0, 0.2, -0.3, 1, 1, 0.9, 0.8])
    yield onnx_runtime(
        "Resize",
        "crop",
        normal(1, 2, 5, 6),
        crop,
        None,
        ints(1, 2, 4, 5),
        mode="linear",
        extrapolation_value=9.0,
        **{transform: "tf_crop_and_resize"},
    )


def _losses() -> Iterator[Case]:
    inputs = normal(3, 5, 4), whole(0, 4, 3, 4), uniform(0.2, 2, 5)
    yield pytorch(
        "NegativeLogLikelihoodLoss", "ignoring", partial(functional.nll_loss, ignore_index=2), *inputs, ignore_index=2
    )
    yield pytorch("SoftmaxCrossEntropyLoss", "weighted", functional.cross_entropy, *inputs)


def cases() -> list[Case]:
    return [*_products(), *_convolutions(), *_pools(), *_normalizations(), *_resizing(), *_losses()]
