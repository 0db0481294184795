"""Elementwise functions, comparisons, casts and reductions."""

from collections.abc import Callable, Iterator
from typing import Any

import ml_dtypes
import numpy as np
import tensorflow as tf
import torch
from onnx import TensorProto
from torch.nn import functional

from recipes.case import Case, onnx_runtime, pytorch, single, tensorflow
from recipes.inputs import Input, flags, given, ints, normal, uniform, whole

Functions = dict[str, Callable[..., Any]]

ANY = normal(3, 7, scale=3)
POSITIVE = uniform(0.05, 9, 3, 7)
HALVES = given(np.arange(-4, 4.25, 0.25))
SPECIAL = given([0, -0.0, 1.5, np.inf, -np.inf, np.nan, -3e38])


def _each(functions: Functions, *inputs: Input) -> Iterator[Case]:
    for op, compute in functions.items():
        yield pytorch(op, "plain", compute, *inputs)


def _unary() -> Iterator[Case]:
    named_alike = "Abs Asinh Atan Cos Cosh Erf Exp Neg Reciprocal Relu Sigmoid Sin Sinh Tan Tanh"
    yield from _each({op: getattr(torch, op.lower()) for op in named_alike.split()}, ANY)
    yield from _each({"Log": torch.log, "Sqrt": torch.sqrt}, POSITIVE)
    yield from _each({"Acos": torch.acos, "Asin": torch.asin, "Atanh": torch.atanh}, uniform(-0.98, 0.98, 3, 7))
    yield from _each({"Acosh": torch.acosh}, uniform(1.1, 30, 3, 7))
    yield from _each({"Ceil": torch.ceil, "Floor": torch.floor, "Round": torch.round, "Sign": torch.sign}, HALVES)
    yield from _each({"IsInf": torch.isinf, "IsNaN": torch.isnan}, SPECIAL)
    yield from _each({"Not": torch.logical_not}, flags(3, 7))
    yield from _each({"BitwiseNot": torch.bitwise_not}, whole(-99, 99, 3, 7, dtype=np.int32))
    yield pytorch("Tanh", "f16", torch.tanh, normal(3, 7, dtype=np.float16))
    yield pytorch("Sigmoid", "bf16", torch.sigmoid, normal(3, 7, dtype=ml_dtypes.bfloat16))
    yield pytorch("Exp", "f64", torch.exp, normal(3, 7, dtype=np.float64))


def _activations() -> Iterator[Case]:
    named_alike = "Gelu Mish Softplus Softsign"
    yield from _each({op: getattr(functional, op.lower()) for op in named_alike.split()}, ANY)
    yield pytorch("HardSwish", "plain", functional.hardswish, ANY)
    yield pytorch("Gelu", "tanh", lambda x: functional.gelu(x, approximate="tanh"), ANY, approximate="tanh")
    yield pytorch("Celu", "alpha", lambda x: functional.celu(x, 1.5), ANY, alpha=1.5)
    yield pytorch("Elu", "alpha", lambda x: functional.elu(x, 0.75), ANY, alpha=0.75)
    yield pytorch("Selu", "scaled", lambda x: 1.25 * functional.elu(x, 1.5), ANY, alpha=1.5, gamma=1.25)
    yield pytorch("LeakyRelu", "default", lambda x: functional.leaky_relu(x, single(0.01)), ANY)
    yield pytorch("HardSigmoid", "slope", lambda x: functional.hardsigmoid(1.5 * x), ANY, alpha=0.25)
    yield pytorch("ThresholdedRelu", "ties", lambda x: functional.threshold(x, 1, 0), HALVES)
    yield pytorch("Shrink", "soft", lambda x: functional.softshrink(x, 1.5), HALVES, lambd=1.5, bias=1.5)
    yield pytorch("PRelu", "channels", lambda x, a: functional.prelu(x, a.flatten()), normal(2, 3, 4), normal(3, 1))
    yield pytorch("Clip", "both", torch.clamp, ANY, given(-1.5), given(2))
    yield pytorch("Clip", "opset6", lambda x: x.clamp(0, 6), ANY, min=0.0, max=6.0).at_opset(6)


def _binary() -> Iterator[Case]:
    left, right = normal(2, 1, 5), normal(3, 1)
    yield from _each({"Add": torch.add, "Sub": torch.sub, "Mul": torch.mul, "Div": torch.div}, left, right)
    yield from _each({"Pow": torch.pow}, POSITIVE, normal(7))
    comparisons = {"Equal": torch.eq, "Greater": torch.gt, "GreaterOrEqual": torch.ge}
    few = whole(-1, 1, 3, 7, dtype=np.float32), whole(-1, 1, 7, dtype=np.float32)
    yield from _each(comparisons | {"Less": torch.lt, "LessOrEqual": torch.le}, *few)
    yield from _each(
        {op: getattr(torch, f"logical_{op.lower()}") for op in ("And", "Or", "Xor")}, flags(3, 7), flags(7)
    )
    words = whole(-999, 999, 3, 7, dtype=np.int32)
    yield from _each(
        {f"Bitwise{op}": getattr(torch, f"bitwise_{op.lower()}") for op in ("And", "Or", "Xor")}, words, words
    )
    byte, places = whole(0, 255, 3, 7, dtype=np.uint8), whole(0, 7, 7, dtype=np.uint8)
    yield pytorch("BitShift", "left", torch.bitwise_left_shift, byte, places, direction="LEFT")

    divisors = given([7, -7, 3, -3, 1, -1, 100], np.int32)
    yield pytorch("Div", "integers", lambda a, b: a.div(b, rounding_mode="trunc"), words, divisors)
    yield pytorch("Mod", "integers", torch.remainder, words, divisors)
    yield pytorch("Mod", "fmod", torch.fmod, ANY, normal(7), fmod=1)
    yield pytorch("Add", "past_2_to_53", torch.add, whole(2**60, 2**61, 7), whole(-9, 9, 7))
    yield pytorch("Where", "broadcast", torch.where, flags(2, 3, 1), left, right)

    many: Functions = {"Sum": torch.sum, "Mean": torch.mean, "Max": torch.amax, "Min": torch.amin}
    for op, reduce in many.items():
        yield pytorch(
            op, "three", lambda *xs, f=reduce: f(torch.stack(torch.broadcast_tensors(*xs)), 0), left, right, normal(5)
        )


def _casts() -> Iterator[Case]:
    yield pytorch("Cast", "truncates", lambda x: x.to(torch.int32), HALVES, to=TensorProto.INT32)
    yield pytorch("Cast", "to_bool", lambda x: x.to(torch.bool), SPECIAL, to=TensorProto.BOOL)
    yield pytorch("Cast", "wraps", lambda x: x.to(torch.int8), whole(-999, 999, 21), to=TensorProto.INT8)
    ties = given(np.arange(2040, 2062))
    yield pytorch("Cast", "f16_ties", lambda x: x.half().double(), ties, to=TensorProto.FLOAT16).giving(np.float16)
    to_bf16 = pytorch("Cast", "bf16", lambda x: x.bfloat16().double(), ANY, to=TensorProto.BFLOAT16)
    yield to_bf16.giving(ml_dtypes.bfloat16)
    yield pytorch("CastLike", "to_i64", lambda x, like: x.to(like.dtype), HALVES, ints(0))


def _reductions() -> Iterator[Case]:
    x, positive = normal(3, 4, 5), uniform(0.1, 2, 3, 4, 5)
    reductions: Functions = {
        "ReduceSum": torch.sum,
        "ReduceMean": torch.mean,
        "ReduceMax": torch.amax,
        "ReduceMin": torch.amin,
        "ReduceLogSumExp": torch.logsumexp,
        "ReduceL1": lambda x, axes, keep: torch.linalg.vector_norm(x, 1, axes, keep),
        "ReduceL2": lambda x, axes, keep: torch.linalg.vector_norm(x, 2, axes, keep),
        "ReduceSumSquare": lambda x, axes, keep: x.square().sum(axes, keep),
    }
    for op, reduce in reductions.items():
        yield pytorch(op, "outer_axes", lambda x, axes, f=reduce: f(x, axes.tolist(), True), x, ints(0, -1))
    yield tensorflow("ReduceProd", "dropped_axes", tf.reduce_prod, x, ints(2, 0), keepdims=0)
    yield pytorch("ReduceLogSum", "all_axes", lambda x: x.sum().log(), positive, keepdims=0)
    yield pytorch("ReduceMean", "opset13", lambda x: x.mean(1), x, axes=[1], keepdims=0).at_opset(13)

    with_ties = whole(0, 3, 4, 9, dtype=np.float32)
    yield pytorch("ArgMax", "first_of_ties", lambda x: x.argmax(1, keepdim=True), with_ties, axis=1)
    yield pytorch("ArgMin", "first_of_ties", lambda x: x.argmin(0), with_ties, keepdims=0)
    yield onnx_runtime("ArgMax", "last_of_ties", with_ties, axis=-1, select_last_index=1)
    yield pytorch("TopK", "smallest", lambda x, k: tuple(x.topk(2, 1, largest=False)), x, ints(2), axis=1, largest=0)
    yield tensorflow("TopK", "ties", lambda x, k: tuple(tf.math.top_k(x, 4, index_type=tf.int64)), with_ties, ints(4))
    yield pytorch("CumSum", "plain", lambda x, axis: x.cumsum(int(axis)), x, given(1, np.int64))
    backwards = lambda x, axis: tf.cumsum(x, axis, exclusive=True, reverse=True)  # noqa: E731
    yield tensorflow("CumSum", "exclusive_reverse", backwards, x, given(-1, np.int32), exclusive=1, reverse=1)

    yield pytorch("Softmax", "middle_axis", lambda x: x.softmax(1), x, axis=1)
    yield pytorch("Softmax", "opset11", lambda x: x.flatten(1).softmax(1).reshape(x.shape), x).at_opset(11)
    yield pytorch("LogSoftmax", "large_logits", lambda x: x.log_softmax(-1), normal(4, 9, scale=60))
    yield onnx_runtime("Hardmax", "ties", with_ties, axis=0)


def cases() -> list[Case]:
    return [*_unary(), *_activations(), *_binary(), *_casts(), *_reductions()]
