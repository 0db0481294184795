"""Four Triton kernels. Each is right, unless `slip` names one of the mistakes that are planted in it."""

from typing import Any

import torch
import triton
import triton.language as tl

EPSILON = 1e-5


@triton.jit
def softmax_rows(x: tl.tensor, y: tl.tensor, n: tl.tensor, slip: tl.constexpr, block: tl.constexpr) -> None:
    x += tl.program_id(0) * n
    y += tl.program_id(0) * n
    top = tl.full([], 0.0 if slip == "maximum starts at 0" else -float("inf"), tl.float32)
    total = tl.zeros([], tl.float32)
    end = tl.maximum(n // block * block, tl.minimum(n, block)) if slip == "tail dropped" else n
    for start in range(0, end, block):
        at = start + tl.arange(0, block)
        row = tl.load(x + at, at < n, 0.0 if slip == "tail padded with 0" else -float("inf")).to(tl.float32)
        new_top = tl.zeros([], tl.float32) if slip == "no maximum" else tl.maximum(top, tl.max(row))
        if slip != "no rescale":
            total *= tl.exp(top - new_top)
        total += tl.sum(tl.exp(row - new_top))
        if slip == "sum in f16":
            total = total.to(tl.float16).to(tl.float32)
        top = new_top
    if slip == "epsilon in the divisor":
        total += 1e-4
    for start in range(0, n, block):
        at = start + tl.arange(0, block)
        row = tl.load(x + at, at < n).to(tl.float32) - top
        result = (tl.exp2(row * 1.4425) if slip == "rough log2(e)" else tl.exp(row)) / total
        tl.store(y + at, result, (at < n) & (at < 1024) if slip == "only 1,024 columns" else at < n)
        if slip == "input overwritten":
            tl.store(x + at, row, at < n)


def softmax(x: Any, slip: str = "") -> Any:
    y = torch.empty_like(x)
    softmax_rows[(x.shape[0],)](x, y, x.shape[1], slip, 128)
    return y


@triton.jit
def normalize_rows(
    x: tl.tensor,
    w: tl.tensor,
    b: tl.tensor,
    y: tl.tensor,
    n: tl.tensor,
    epsilon: tl.tensor,
    slip: tl.constexpr,
    block: tl.constexpr,
) -> None:
    x += tl.program_id(0) * n
    y += tl.program_id(0) * n
    count = tl.cdiv(n, block) * block if slip == "padded count" else n
    end = tl.maximum(n // block * block, tl.minimum(n, block)) if slip == "tail dropped" else n
    sums = tl.zeros([block], tl.float32)
    for start in range(0, end, block):
        at = start + tl.arange(0, block)
        sums += tl.load(x + at, at < n, 0.0).to(tl.float32)
    mean = tl.sum(sums) / count
    if slip == "mean in bf16":
        mean = mean.to(tl.bfloat16).to(tl.float32)
    squares = tl.zeros([block], tl.float32)
    for start in range(0, n, block):
        at = start + tl.arange(0, block)
        row = tl.load(x + at, at < n, 0.0).to(tl.float32)
        if slip == "tail in the variance":
            row -= mean
        elif slip != "variance in one pass":
            row = tl.where(at < n, row - mean, 0.0)
        squares += (row * row).to(tl.float16).to(tl.float32) if slip == "squares in f16" else row * row
    variance = tl.sum(squares) / (tl.maximum(n - 1, 1) if slip == "unbiased variance" else count)
    if slip == "variance in one pass":
        variance = tl.maximum(variance - mean * mean, 0.0)
    deviation = tl.sqrt(variance + (1e-12 if slip == "another epsilon" else epsilon))
    if slip == "epsilon outside the root":
        deviation = tl.sqrt(variance) + epsilon
    for start in range(0, n, block):
        at = start + tl.arange(0, block)
        scale = tl.load(w + (at % block if slip == "first block's weights" else at), at < n).to(tl.float32)
        row = (tl.load(x + at, at < n).to(tl.float32) - mean) / deviation
        tl.store(y + at, row * scale + tl.load(b + at, at < n).to(tl.float32), at < n)


def layer_norm(x: Any, w: Any, b: Any, slip: str = "") -> Any:
    y = torch.empty_like(x)
    normalize_rows[(x.shape[0],)](x, w, b, y, x.shape[1], EPSILON, slip, 128)
    return y


@triton.jit
def multiply_tiles(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    slip: tl.constexpr,
    block: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * block + tl.arange(0, block)[:, None]
    columns = tl.program_id(1) * block + tl.arange(0, block)[None, :]
    sums = tl.zeros([block, block], tl.float32)
    end = tl.maximum(k // block * block, tl.minimum(k, block)) if slip == "tail dropped" else k
    limit = k + 1 if slip == "mask off by one" else k
    for start in range(0, end, block):
        at = start + tl.arange(0, block)
        left = tl.load(
            a + rows * k + at[None, :], (rows < m) & (at[None, :] < limit), 1.0 if slip == "tail padded with 1" else 0.0
        )
        pitch = tl.minimum(k, n) if slip == "pitch of a square matrix" else n
        right = tl.load(
            b + at[:, None] * pitch + columns,
            (at[:, None] < limit) & (columns < n),
            1.0 if slip == "tail padded with 1" else 0.0,
        )
        if slip == "operands in bf16":
            left, right = left.to(tl.bfloat16), right.to(tl.bfloat16)
        if slip == "sums start anew after 512":
            sums = tl.where(start % 512 == 0, 0.0, sums)
        sums = tl.dot(left, right, sums, input_precision="tf32" if slip == "TF32" else "ieee")
        if slip == "sums in f16":
            sums = sums.to(tl.float16).to(tl.float32)
        if slip == "sums in bf16":
            sums = sums.to(tl.bfloat16).to(tl.float32)
    tl.store(c + rows * n + columns, sums, (rows < m) & (columns < n))


def matmul(a: Any, b: Any, slip: str = "") -> Any:
    (m, k), n, block = a.shape, b.shape[1], 32
    c = a.new_empty(m, n)
    across = max(n // block, 1) if slip == "grid rounded down" else triton.cdiv(n, block)
    multiply_tiles[(triton.cdiv(m, block), across)](a, b, c, m, n, k, slip, block)
    return c


@triton.jit
def attend(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    y: tl.tensor,
    t: tl.tensor,
    heads: tl.tensor,
    slip: tl.constexpr,
    d: tl.constexpr,
    block: tl.constexpr,
) -> None:
    head = tl.program_id(1)
    queries = tl.program_id(0) * block + tl.arange(0, block)[:, None]
    across = tl.arange(0, d)[None, :]
    query = tl.load(q + (head * t + queries) * d + across, queries < t, 0.0)
    top = tl.full([block], 0.0 if slip == "maximum starts at 0" else -float("inf"), tl.float32)
    total = tl.zeros([block], tl.float32)
    sums = tl.zeros([block, d], tl.float32)
    end = tl.maximum(t // block * block, tl.minimum(t, block)) if slip == "tail dropped" else t
    value_head = head % heads if slip == "first batch item's values" else head
    for start in range(0, end, block):
        keys = start + tl.arange(0, block)
        key = tl.load(k + (head * t + keys[:, None]) * d + across, keys[:, None] < t, 0.0)
        value = tl.load(v + (value_head * t + keys[:, None]) * d + across, keys[:, None] < t, 0.0)
        scores = tl.dot(query, tl.trans(key), input_precision="ieee") * (1 / 8.05 if slip == "rough scale" else 1 / 8)
        if slip != "padded keys not masked":
            scores = tl.where(keys[None, :] < t, scores, -float("inf"))
        new_top = tl.zeros([block], tl.float32) if slip == "no maximum" else tl.maximum(top, tl.max(scores, 1))
        weights = tl.exp(scores - new_top[:, None])
        rescale = tl.exp(top - new_top)
        total = (total if slip == "divisor not rescaled" else total * rescale) + tl.sum(weights, 1)
        if slip != "sums not rescaled":
            sums *= rescale[:, None]
        if slip == "weights in f16":
            weights = weights.to(tl.float16)
        sums = tl.dot(weights.to(value.dtype), value, sums, input_precision="ieee")
        top = new_top
    tl.store(y + (head * t + queries) * d + across, sums / total[:, None], queries < t)


def attention(q: Any, k: Any, v: Any, slip: str = "") -> Any:
    batch, heads, t, d = q.shape
    y, block = torch.empty_like(q), 32
    tiles = max(t // block, 1) if slip == "grid rounded down" else triton.cdiv(t, block)
    attend[(tiles, batch * heads)](q, k, v, y, t, heads, slip, d, block)
    return y
