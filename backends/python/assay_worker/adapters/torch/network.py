"""Matrix products, normalizations and losses."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from assay_worker.adapters.torch.layer import Kernel, Layer, require

EPSILON = 1e-5
STASH_F32 = 1


def gemm(layer: Layer, a: Tensor, b: Tensor, c: Tensor | None = None) -> Tensor:
    a = a.mT if layer.get("transA", 0) and a.dim() > 1 else a
    b = b.T if layer.get("transB", 0) else b
    alpha, beta = layer.get("alpha", 1.0), layer.get("beta", 1.0)
    if c is None:
        c, beta = a.new_zeros(()), 0.0
    if not a.is_floating_point():
        require(alpha.is_integer() and beta.is_integer(), "attribute", "Gemm of integers with a fractional factor")
        alpha, beta = int(alpha), int(beta)
    # As in BLAS, an alpha of 0 skips the product, so a NaN in it is lost.
    require(
        alpha or (a.isfinite().all() and b.isfinite().all()), "other", "Gemm that multiplies an infinity by alpha=0"
    )
    shape = [*a.shape[:-1], b.shape[1]]
    if a.dim() != 2:
        rows = math.prod(shape[:-1])
        a, c = a.reshape(rows, a.shape[-1]), c.expand(shape).reshape(rows, shape[-1])
    return torch.addmm(c, a, b, alpha=alpha, beta=beta).reshape(shape)


def einsum(layer: Layer, *operands: Tensor) -> Tensor:
    y = torch.einsum(layer.get("equation"), *operands)
    return y.to(operands[0].dtype)  # PyTorch sums integers in i64.


def matmul_integer(
    layer: Layer, a: Tensor, b: Tensor, a_zero: Tensor | None = None, b_zero: Tensor | None = None
) -> Tensor:
    a, b = a.int(), b.int()
    if a_zero is not None:
        a = a - (a_zero.reshape(()) if a_zero.numel() == 1 else a_zero[:, None] if a_zero.dim() == 1 else a_zero)
    if b_zero is not None:
        b = b - (b_zero.reshape(()) if b_zero.numel() == 1 else b_zero)
    return torch.matmul(a, b)


def batch_norm(layer: Layer, x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    layer.ignore("momentum")
    layer.expect("training_mode", 0)
    return functional.batch_norm(x, mean, variance, scale, bias, eps=layer.get("epsilon", EPSILON))


def spread_over(shape: torch.Size, parameter: Tensor) -> Tensor:
    """PyTorch's scale and bias have exactly the shape that is normalized."""
    extra = max(parameter.dim() - len(shape), 0)
    require(all(n == 1 for n in parameter.shape[:extra]), "shape", "normalization with a scale or a bias for each row")
    return parameter.reshape(parameter.shape[extra:]).expand(shape)


def layer_norm(layer: Layer, x: Tensor, scale: Tensor, bias: Tensor | None = None) -> list[Tensor]:
    layer.expect("stash_type", STASH_F32)
    shape = x.shape[layer.get("axis", -1) :]
    bias = None if bias is None else spread_over(shape, bias)
    y, *statistics = torch.native_layer_norm(x, shape, spread_over(shape, scale), bias, layer.get("epsilon", EPSILON))
    if layer.wants(1) or layer.wants(2):
        require(statistics[0].element_size() >= 4, "dtype", "LayerNormalization of 16 bits that gives f32 statistics")
    return [y, *(statistic.float() for statistic in statistics)]


def rms_norm(layer: Layer, x: Tensor, scale: Tensor) -> Tensor:
    layer.expect("stash_type", STASH_F32)
    require(x.dtype == scale.dtype, "dtype", "RMSNormalization whose result has the type of its scale")
    shape = x.shape[layer.get("axis", -1) :]
    return functional.rms_norm(x, shape, spread_over(shape, scale), layer.get("epsilon", EPSILON))


def instance_norm(layer: Layer, x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    return functional.instance_norm(x, weight=scale, bias=bias, eps=layer.get("epsilon", EPSILON))


def group_norm(layer: Layer, x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    layer.expect("stash_type", STASH_F32)
    return torch.group_norm(x, layer.get("num_groups"), scale, bias, layer.get("epsilon", EPSILON))


def local_response_norm(layer: Layer, x: Tensor) -> Tensor:
    """A window of even size reaches further down in PyTorch, and further up in ONNX, so the channels are reversed."""
    settings = layer.get("size"), layer.get("alpha", 1e-4), layer.get("beta", 0.75), layer.get("bias", 1.0)
    return functional.local_response_norm(x.flip(1), *settings).flip(1)


def lp_normalize(layer: Layer, x: Tensor) -> Tensor:
    limits = torch.finfo(x.dtype)
    least_positive = limits.tiny * limits.eps  # As the least divisor, it changes only a norm of 0.
    return functional.normalize(x, layer.get("p", 2), layer.get("axis", -1), least_positive)


def loss(layer: Layer, scores: Tensor, labels: Tensor, weights: Tensor | None = None) -> list[Tensor]:
    # PyTorch always ignores some label. Its default is not a valid one.
    ignored, labels = layer.get("ignore_index", -100), labels.long()
    is_valid = (labels == ignored) | ((labels >= 0) & (labels < scores.shape[1]))
    require(bool(is_valid.all()), "other", "loss for a label that is out of range")
    settings = {"weight": weights, "ignore_index": ignored, "reduction": layer.get("reduction", "mean")}
    if layer.op == "NegativeLogLikelihoodLoss":
        return [functional.nll_loss(scores, labels, **settings)]
    return [functional.cross_entropy(scores, labels, **settings), torch.log_softmax(scores, 1)]


KERNELS: dict[str, Kernel] = {
    "BatchNormalization": batch_norm,
    "Det": lambda _layer, x: torch.linalg.det(x),
    "Einsum": einsum,
    "Gemm": gemm,
    "GroupNormalization": group_norm,
    "InstanceNormalization": instance_norm,
    "LayerNormalization": layer_norm,
    "LpNormalization": lp_normalize,
    "LRN": local_response_norm,
    "MatMul": lambda _layer, a, b: torch.matmul(a, b),
    "MatMulInteger": matmul_integer,
    "NegativeLogLikelihoodLoss": loss,
    "RMSNormalization": rms_norm,
    "SoftmaxCrossEntropyLoss": loss,
}
