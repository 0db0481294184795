"""Attention and its neighbours: ONNX's from PyTorch, and ONNX Runtime's own from itself."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from recipes.case import Case, microsoft, pytorch, single
from recipes.inputs import Input, given, ints, normal, uniform, whole


def i32(*values: int) -> Input:
    return given(values, np.int32)


def codes(*shape: int) -> Input:
    return whole(0, 255, *shape, dtype=np.uint8)


def with_cache(q: Any, k: Any, v: Any, past_k: Any, past_v: Any) -> tuple[Any, ...]:
    keys, values = torch.cat([past_k, k], 2), torch.cat([past_v, v], 2)
    visible = torch.ones(q.shape[2], keys.shape[2], dtype=torch.bool).tril(past_k.shape[2])
    return functional.scaled_dot_product_attention(q, keys, values, visible, enable_gqa=True), keys, values


def packed_heads(q: Any, k: Any, v: Any) -> Any:
    heads = (x.unflatten(2, (2, -1)).transpose(1, 2) for x in (q, k, v))
    return functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)


def rotate_pairs(x: Any, cos: Any, sin: Any, positions: Any) -> Any:
    turns = torch.complex(cos, sin)[positions].unsqueeze(1)
    return torch.view_as_real(torch.view_as_complex(x.unflatten(3, (-1, 2))) * turns).flatten(3)


def attention() -> Iterator[Case]:
    attend = functional.scaled_dot_product_attention
    qkv = (normal(2, 2, 3, 5), normal(2, 2, 4, 5), normal(2, 2, 4, 3))
    mask = given([[1, 0, 1, 1], [0, 0, 0, 0], [0, 1, 1, 0]], np.bool_)
    yield pytorch("Attention", "plain", attend, *qkv)
    yield pytorch("Attention", "causal", lambda *x: attend(*x, is_causal=True), *qkv, is_causal=1)
    yield pytorch("Attention", "mask_with_an_empty_row", attend, *qkv, mask)
    yield pytorch(
        "Attention", "bias_and_scale", lambda *x: attend(*x, scale=single(0.3)), *qkv, normal(2, 1, 3, 4), scale=0.3
    )
    tokens = (normal(2, 3, 6), normal(2, 4, 6), normal(2, 4, 4))
    yield pytorch("Attention", "packed_heads", packed_heads, *tokens, q_num_heads=2, kv_num_heads=2)
    step = (normal(1, 6, 2, 4), normal(1, 2, 2, 4), normal(1, 2, 2, 4), None, normal(1, 2, 3, 4), normal(1, 2, 3, 4))
    yield pytorch("Attention", "grouped_with_cache", with_cache, *step, is_causal=1)
    rotary = (normal(2, 2, 3, 4), uniform(-1, 1, 5, 2), uniform(-1, 1, 5, 2), whole(0, 4, 2, 3))
    yield pytorch("RotaryEmbedding", "interleaved", rotate_pairs, *rotary, interleaved=1)


def neighbours() -> Iterator[Case]:
    pair = (normal(3, 5, scale=2), normal(3, 5))
    yield pytorch("SwiGLU", "plain", lambda a, b: functional.silu(a) * b, *pair).at_opset(28)
    yield pytorch("GeGLU", "plain", lambda a, b: functional.gelu(a) * b, *pair).at_opset(29)
    yield pytorch("LogCumSumExp", "wide", lambda x: x.logcumsumexp(1), normal(2, 7, scale=50), axis=1).at_opset(29)
    for corners in (0, 1):
        yield pytorch(
            "AffineGrid",
            f"align_corners_{corners}",
            lambda theta, size, corners=corners: functional.affine_grid(theta, size.tolist(), bool(corners)),
            normal(2, 2, 3),
            ints(2, 1, 3, 4),
            align_corners=corners,
        )


def microsoft_attention() -> Iterator[Case]:
    heads: dict[str, Any] = {"num_heads": 4, "kv_num_heads": 2}
    angles = (uniform(-1, 1, 8, 8), uniform(-1, 1, 8, 8))
    cache = (normal(1, 2, 3, 16), normal(1, 2, 3, 16))
    tokens = (normal(1, 2, 64), normal(1, 2, 32), normal(1, 2, 32))
    step = (*tokens, *cache, i32(4), given(5, np.int32))
    yield microsoft(
        "GroupQueryAttention", "rotary_window", 3, *step, *angles, **heads, do_rotary=1, local_window_size=3
    )
    yield microsoft("GroupQueryAttention", "sinks", 3, *step, None, None, None, None, normal(4), **heads, softcap=2.0)
    cross = (normal(2, 3, 8), normal(2, 4, 8), normal(2, 4, 6), normal(22))
    yield microsoft("MultiHeadAttention", "lengths", 1, *cross, i32(4, 2), num_heads=2)
    projected = (normal(2, 3, 5), normal(5, 12, scale=0.5), normal(12))
    yield microsoft("com.microsoft.Attention", "ends_and_starts", 1, *projected, i32(3, 2, 1, 0), num_heads=2)
    past = normal(2, 2, 2, 2, 2)
    yield microsoft("com.microsoft.Attention", "past", 2, *projected, None, past, num_heads=2, unidirectional=1)
    yield microsoft("com.microsoft.RotaryEmbedding", "offset", 1, normal(2, 3, 32), ints(2), *angles)


def microsoft_neighbours() -> Iterator[Case]:
    sizes: dict[str, Any] = {"K": 40, "N": 3, "block_size": 16}
    for bits in (2, 4, 8):
        weights = (codes(3, 3, 2 * bits), uniform(0.01, 0.02, 3, 3), codes(3, -(-3 * bits // 8)))
        yield microsoft("MatMulNBits", f"bits_{bits}", 1, normal(2, 40), *weights, **sizes, bits=bits)
    skip = (normal(2, 3, 8), normal(1, 3, 8), normal(8), normal(8))
    yield microsoft("SkipLayerNormalization", "bias", 1, *skip, normal(8))
    yield microsoft("SkipSimplifiedLayerNormalization", "bias", 1, *skip)
    ids = (whole(0, 4, 2, 3, dtype=np.int32), whole(0, 1, 2, 3, dtype=np.int32))
    tables = (normal(5, 8), normal(4, 8), normal(2, 8), normal(8), normal(8))
    yield microsoft("EmbedLayerNormalization", "mask", 2, *ids, *tables, given([[1, 1, 1], [1, 0, 0]], np.int32))
    operands = (normal(4, 2, 3), normal(2, 5, 4))
    yield microsoft("FusedMatMul", "batch", 1, *operands, alpha=0.5, transA=1, transBatchA=1, transB=1)


def cases() -> Iterator[Case]:
    yield from (case.at_opset(23) for case in attention())
    yield from neighbours()
    yield from microsoft_attention()
    yield from microsoft_neighbours()
