"""Kernels in NumPy that compute in ways other than the oracle's. The variable FAULT spoils them."""

import os
from types import SimpleNamespace

import numpy as np
from onnx import helper, numpy_helper

FAULT = os.environ.get("FAULT")


def add_up(terms, dtype):
    """Along the first axis, in the tensor's own type."""
    if FAULT == "dropped-term" and len(terms) > 100:
        terms = terms[:-1]
    total = np.zeros(terms.shape[1:], dtype)
    for term in terms:
        total = (total + term).astype(dtype)
    return total


def matmul(a, b):
    left = a[None] if a.ndim == 1 else a
    right = b[:, None] if b.ndim == 1 else b
    terms = left[..., :, :, None].astype(np.float64) * right[..., None, :, :]
    return add_up(np.moveaxis(terms, -2, 0), a.dtype).reshape(np.matmul(a, b).shape)


def softmax(x, axis=-1):
    peak = x.max(axis, keepdims=True, initial=-np.inf)
    return np.exp(x - (peak + np.log(np.exp(x - peak).sum(axis, keepdims=True))))


def winograd_matrices(points, outputs):
    """Toom and Cook's, for a filter of 3 and these points beside infinity."""

    def powers(count):
        return np.vstack([np.vander(points, count, increasing=True), np.eye(count)[-1:]])

    return [m.astype(np.float32) for m in (powers(outputs).T, powers(3), np.linalg.inv(powers(outputs + 2)).T)]


def conv(x, w):
    """Of one image of 8 by 8 with filters of 3 by 3."""
    if FAULT == "tf32":
        x, w = (((t.view(np.uint32) + 0x1000) & ~np.uint32(0x1FFF)).view(np.float32) for t in (x, w))
    if os.environ.get("TRANSFORM") == "fft":
        product = np.fft.rfft2(x) * np.conj(np.fft.rfft2(w, (8, 8)))
        return np.fft.irfft2(product.sum(1), (8, 8))[None, :, :6, :6].astype(np.float32)
    a, g, b = winograd_matrices([0, 1, -1, 2, -2, 0.5, -0.5], 6)
    return (a @ ((g @ w @ g.T) * (b @ x @ b.T)).sum(1) @ a.T)[None]


def rough_quotient(a, b):
    """Two steps up from the nearest number, which OpenCL allows."""
    return np.nextafter(np.nextafter(a / b, np.inf), np.inf)


KERNELS = {
    "Conv": conv,
    "Div": rough_quotient,
    "MatMul": matmul,
    "ReduceMean": lambda x, keepdims: add_up(x, x.dtype) / x.dtype.type(len(x)),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Softmax": softmax,
    "Tanh": lambda x: np.tanh(x) + np.float32(1e-4 if FAULT else 5e-6),
}


def prepare(model, device):
    (node,) = model.graph.node
    attributes = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}

    def run(arrays):
        values = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
        values |= zip([value.name for value in model.graph.input], arrays, strict=True)
        with np.errstate(all="ignore"):
            return [np.asarray(KERNELS[node.op_type](*(values[name] for name in node.input), **attributes))]

    return SimpleNamespace(run=run)
