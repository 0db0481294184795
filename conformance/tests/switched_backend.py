"""Neg, Abs and LeakyRelu in NumPy. The words in the environment variable BUGS switch faults on."""

import ctypes
import os
import sys
import types
from pathlib import Path

import numpy as np
from onnx import helper

BUGS = os.environ.get("BUGS", "").split()
sizes_run = []


def is_first_meeting(x):
    mark = Path(f"met-{x.size}")
    is_first = not mark.exists()
    mark.touch()
    return is_first


def abort(message):
    print(message, file=sys.stderr)
    os.abort()


def fail(message):
    raise RuntimeError(message)


def last_is_wrong(y):
    y.flat[-1:] = 7 if y.flat[-1:].tolist() != [7] else 8


def all_are_wrong(y):
    y[...] = np.where(y == 7, 8, 7)


def slightly_wrong(y):
    y += y.dtype.type(1e-4)


# When each fault of Neg strikes, and what it does to the result.
NEG_FAULTS = {
    "over-4096": (lambda x: x.size > 4096, last_is_wrong),
    "over-16": (lambda x: x.size > 16, last_is_wrong),
    "from-100-to-3000": (lambda x: 100 <= x.size <= 3000, last_is_wrong),
    "one-element": (lambda x: x.size == 1, all_are_wrong),
    "scalar": (lambda x: x.ndim == 0, all_are_wrong),
    "f16": (lambda x: x.dtype == np.float16, all_are_wrong),
    "f64": (lambda x: x.dtype == np.float64, all_are_wrong),
    "not-f32": (lambda x: x.dtype != np.float32, all_are_wrong),
    "large-f16": (lambda x: x.dtype == np.float16 and x.size > 100, last_is_wrong),
    "negative": (lambda x: (x < 0).any(), all_are_wrong),
    "fraction": (lambda x: (x != np.trunc(x)).any(), all_are_wrong),
    "slight": (lambda x: x.dtype == np.float32, slightly_wrong),
    "over-2": (lambda x: x.size > 2, all_are_wrong),
    "always": (lambda x: True, all_are_wrong),
    "nan": (lambda x: x.dtype.kind == "f", lambda y: y.fill(np.nan)),
    "nan-over-2": (lambda x: x.size > 2, lambda y: y.fill(np.nan)),
    "flaky": (lambda x: x.size > 1000 and is_first_meeting(x), last_is_wrong),
    "after-11": (lambda x: 11 in sizes_run and x.size == 12, last_is_wrong),
    "segv": (lambda x: x.dtype == np.float64, lambda y: ctypes.string_at(0)),
    "abort": (lambda x: x.dtype == np.float64, lambda y: abort(f"assertion failed: {y.size} is aligned")),
    "other-abort": (lambda x: x.dtype == np.float64, lambda y: abort("double free")),
    "error": (lambda x: x.dtype == np.float64, lambda y: fail(f"no kernel for the shape {y.shape}")),
    "other-error": (lambda x: x.dtype == np.float64 and x.size > 2, lambda y: fail("out of device memory")),
}


def neg(x):
    y = np.array(-x)
    # Of those that apply, the one that is named last strikes.
    for strikes, spoil in [NEG_FAULTS[name] for name in reversed(BUGS) if name in NEG_FAULTS]:
        if strikes(x):
            spoil(y)
            break
    sizes_run.append(x.size)
    return y


def leaky_relu(x, alpha=0.01):
    y = np.where(x < 0, x * x.dtype.type(0.01 if "alpha" in BUGS else alpha), x)
    if "leaky-over-16" in BUGS and x.size > 16:
        last_is_wrong(y)
    return y


def absolute(x):
    return np.abs(x) + x.dtype.type("abs" in BUGS)


KERNELS = {"Neg": neg, "Abs": absolute, "LeakyRelu": leaky_relu}


def prepare(model, device):
    graph = model.graph
    assert all(node.op_type in KERNELS for node in graph.node)
    assert not graph.initializer
    is_symbolic = any(dim.dim_param for dim in graph.input[0].type.tensor_type.shape.dim)
    sizes = []

    def run(arrays):
        values = dict(zip([value.name for value in graph.input], arrays, strict=True))
        for node in graph.node:
            attributes = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
            values[node.output[0]] = np.array(KERNELS[node.op_type](values[node.input[0]], **attributes))
        outputs = [values[value.name] for value in graph.output]
        sizes.append(arrays[0].size)
        if ("fusion" in BUGS and len(graph.node) > 1) or ("symbolic" in BUGS and is_symbolic):
            all_are_wrong(outputs[-1])
        return [output[: sizes[0]] for output in outputs] if "first-shape" in BUGS else outputs

    return types.SimpleNamespace(run=run)
