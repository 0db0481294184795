"""Operators that move, choose or repeat elements."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf
import torch
from onnx import numpy_helper
from torch.nn import functional

from recipes.case import Case, onnx_runtime, pytorch, tensorflow
from recipes.inputs import given, ints, normal, whole

X = normal(3, 4, 5)


def in_channels_first(move: Any) -> Any:
    """TensorFlow's image operators want the channels last."""

    def moved(x: Any) -> Any:
        spatial = list(range(1, len(x.shape) - 1))
        y = move(tf.transpose(x, [0, *(axis + 1 for axis in spatial), 1]))
        return tf.transpose(y, [0, len(x.shape) - 1, *spatial])

    return moved


def _between_space_and_batch(op: str, name: str, shape: list[int], block: list[int], amounts: list[int]) -> Case:
    own, key = (tf.space_to_batch_nd, "pads") if op == "SpaceToBatchNd" else (tf.batch_to_space, "crops")

    def move(x: Any) -> Any:
        return own(x, block, np.reshape(amounts, (-1, 2)))

    layout = "channels_first" if name.endswith("channels_first") else "channels_last"
    compute = in_channels_first(move) if layout == "channels_first" else move
    return tensorflow(op, name, compute, normal(*shape), block_shape=block, layout=layout, **{key: amounts})


def _own_operators() -> Iterator[Case]:
    to_batch = [
        ("unpadded", [1, 4, 4, 3], [2, 2], [0, 0, 0, 0]),
        ("padded", [2, 5, 4, 3], [2, 3], [1, 0, 0, 2]),
        ("channels_first", [2, 3, 4, 5], [3, 2], [1, 1, 2, 1]),
        ("one_axis", [2, 7, 3], [3], [2, 0]),
        ("three_axes_channels_first", [2, 2, 3, 2, 4], [2, 1, 3], [0, 1, 1, 0, 2, 0]),
    ]
    to_space = [
        ("cropped", [12, 3, 2, 3], [2, 3], [1, 0, 0, 2]),
        ("channels_first", [12, 3, 2, 4], [3, 2], [1, 1, 2, 1]),
        ("one_axis", [6, 3, 2], [3], [2, 1]),
        ("three_axes", [12, 2, 3, 2, 2], [2, 1, 3], [0, 1, 1, 0, 2, 0]),
    ]
    yield from (_between_space_and_batch("SpaceToBatchNd", *form) for form in to_batch)
    yield from (_between_space_and_batch("BatchToSpaceNd", *form) for form in to_space)
    for name, axis in {"first": 0, "middle": 1, "before_last": -2, "last": -1}.items():
        yield tensorflow("Stack", name, lambda *xs, at=axis: tf.stack(xs, at), X, X, X, axis=axis)
    yield tensorflow("Stack", "scalars", lambda *xs: tf.stack(xs), normal(), normal())


def _reshaping() -> Iterator[Case]:
    yield pytorch("Identity", "plain", torch.clone, X)
    yield pytorch("Dropout", "inference", lambda x, ratio: functional.dropout(x, 0.5, training=False), X, given(0.5))
    yield pytorch("Reshape", "kept_and_open", lambda x, _: x.reshape(3, -1, 2), X, ints(0, -1, 2))
    yield pytorch("Flatten", "negative_axis", lambda x: x.flatten(0, -2), X, axis=-1)
    yield tensorflow("Squeeze", "one_of_two", lambda x, _: tf.squeeze(x, -1), normal(1, 4, 1), ints(-1))
    yield pytorch("Unsqueeze", "two_axes", lambda x, _: x[:, None, ..., None], X, ints(-1, 1))
    yield tensorflow("Transpose", "rotation", lambda x: tf.transpose(x, [1, 2, 0]), X, perm=[1, 2, 0])
    yield pytorch("Concat", "three", lambda *xs: torch.cat(xs, -2), X, normal(3, 1, 5), X, axis=-2)
    yield pytorch("Split", "short_last", lambda x: x.chunk(3, 2), X, axis=2, num_outputs=3)
    yield tensorflow(
        "Slice", "backwards", lambda x, *_: x[1:, :, 3::-2], X, ints(3, 1), ints(-99, 99), ints(2, 0), ints(-2, 1)
    )
    yield pytorch("Expand", "both_ways", lambda x, _: x.expand(2, 3, 4), normal(3, 1), ints(2, 1, 4))
    yield tensorflow("Tile", "plain", tf.tile, normal(2, 3, 2), ints(2, 1, 3))
    yield pytorch("Trilu", "lower", lambda x, k: x.tril(int(k)), X, given(-1, np.int64), upper=0)
    yield tensorflow(
        "ReverseSequence",
        "ragged",
        lambda x, n: tf.reverse_sequence(x, n, 1, 0),
        X,
        ints(4, 1, 3),
        batch_axis=0,
        time_axis=1,
    )

    modes = {"constant": "constant", "reflect": "reflect", "edge": "replicate", "wrap": "circular"}
    for mode, theirs in modes.items():
        yield pytorch(
            "Pad", mode, lambda x, _, m=theirs: functional.pad(x, (2, 3, 1, 0), m), X, ints(0, 1, 2, 0, 0, 3), mode=mode
        )
    old = pytorch(
        "Pad", "opset2", lambda x: functional.pad(x, (1, -2), value=1.5), X, pads=[0, 0, 1, 0, 0, -2], value=1.5
    )
    yield old.at_opset(2)

    deep, wide = normal(2, 12, 2, 3), normal(2, 2, 6, 3)
    yield tensorflow("DepthToSpace", "dcr", in_channels_first(lambda x: tf.nn.depth_to_space(x, 2)), deep, blocksize=2)
    yield pytorch("DepthToSpace", "crd", lambda x: functional.pixel_shuffle(x, 2), deep, blocksize=2, mode="CRD")
    yield tensorflow(
        "SpaceToDepth", "plain", in_channels_first(lambda x: tf.nn.space_to_depth(x, 3)), wide, blocksize=3
    )


def _indexing() -> Iterator[Case]:
    yield pytorch("Gather", "negative_indices", lambda x, at: x[:, at], X, whole(-4, 3, 2, 3), axis=1)
    yield pytorch("GatherElements", "smaller", lambda x, at: x.gather(1, at), X, whole(0, 3, 2, 6, 4), axis=1)
    yield tensorflow("GatherND", "slices", tf.gather_nd, X, whole(0, 2, 2, 3, 2))
    yield tensorflow("GatherND", "batched", lambda x, at: tf.gather_nd(x, at, 1), X, whole(0, 3, 3, 2, 1), batch_dims=1)

    distinct = given([[4, 0, 2], [1, 3, 4]], np.int64), normal(2, 3)
    yield pytorch("ScatterElements", "plain", lambda x, at, new: x.scatter(1, at, new), normal(3, 5), *distinct, axis=1)
    repeated = whole(0, 2, 5, 4, 5), normal(5, 4, 5)
    for reduction, theirs in {"add": "sum", "mul": "prod"}.items():
        yield pytorch(
            "ScatterElements",
            reduction,
            lambda x, at, new, r=theirs: x.scatter_reduce(0, at, new, r),
            X,
            *repeated,
            reduction=reduction,
        )
    yield tensorflow(
        "ScatterND", "plain", tf.tensor_scatter_nd_update, X, given([[2, 1], [0, 3]], np.int64), normal(2, 5)
    )
    for reduction in ("max", "min"):
        scatter = getattr(tf, f"tensor_scatter_nd_{reduction}")
        yield tensorflow("ScatterND", reduction, scatter, X, whole(0, 2, 7, 2), normal(7, 5), reduction=reduction)
    one_hot = whole(0, 5, 3, 4), given(5, np.int32), given([-1, 2.5])
    yield tensorflow("OneHot", "middle_axis", lambda at, n, v: tf.one_hot(at, n, v[1], v[0], 1), *one_hot, axis=1)
    yield onnx_runtime("OneHot", "negative_indices", whole(-6, 5, 3, 4), given(5, np.int64), given([0, 1]))


def _from_shapes() -> Iterator[Case]:
    yield tensorflow("Shape", "bounds", lambda x: tf.shape(x, tf.int64)[-2:9], X, start=-2, end=9)
    yield tensorflow("Size", "plain", lambda x: tf.size(x, tf.int64), X)
    seven = numpy_helper.from_array(np.array([7], np.int32))
    yield tensorflow("ConstantOfShape", "integers", lambda shape: tf.fill(shape, 7), ints(2, 3), value=seven)
    yield pytorch("EyeLike", "below", lambda x: torch.ones_like(x).triu(-1).tril(-1), normal(4, 5), k=-1)
    yield pytorch(
        "Range",
        "falling",
        lambda *bounds: torch.arange(*bounds, dtype=torch.float64),
        given(2.5),
        given(-1),
        given(-0.3),
    )


def cases() -> list[Case]:
    return [*_own_operators(), *_reshaping(), *_indexing(), *_from_shapes()]
