"""Bugs live in fast paths, so the default generated cases must reach each of them."""

import collections
import re

import pytest

OPENCL_PATHS = {
    "Transpose": ["strided_copy", "strided_copy_in_runs", "transpose_tiled"],
    "Stack": ["join", "join_in_runs"],
    "SpaceToBatchNd": ["space_to_batch", "space_to_batch_in_runs"],
    "BatchToSpaceNd": ["batch_to_space", "batch_to_space_in_runs"],
    "Gemm": ["product_direct", "product_tiled"],
    "Conv": ["window_product_direct", "window_product_tiled"],
    "LSTM": ["lstm_step", "product_tiled", "lstm_step_tiled"],
}
GPU_PATHS = {"Gemm": ["product_large_tiles"], "LSTM": ["product_large_tiles"]}
# Patterns, since the names end in the instruction set.
ONEDNN_PATHS = {
    "LSTM": [r"^rnn:", r"^matmul:[^+]*\+rnn:", r"^(?!.*rnn:)matmul:"],
    "Conv": [r"convolution:(jit|brg)", r"convolution:(jit|brgconv)_1x1", r"convolution:(jit_dw|brdgmm_dw)"],
    "MatMul": [r"matmul:(brg|gemm:jit)"],
}


def passing_implementations(assay, backend, op):
    assay("check", "--backend", backend, "--suite", "layer", "--op", op, "--dtype", "f32", "--timeout", "120s")
    passed = (result for result in assay.results() if result["status"] == "pass")
    return [implementation for result in passed for implementation in result.get("implementations", [])]


@pytest.mark.parametrize("op", ONEDNN_PATHS)
def test_generated_cases_reach_and_pass_every_onednn_path(assay, op):
    passed = [name.removeprefix("binary:jit:uni+") for name in passing_implementations(assay, "onednn", op)]
    for path in ONEDNN_PATHS[op]:
        assert sum(bool(re.search(path, name)) for name in passed) >= 2, f"{path} among {set(passed)}"


@pytest.mark.parametrize("op", OPENCL_PATHS)
def test_generated_cases_reach_and_pass_every_opencl_path(assay, op):
    names = passing_implementations(assay, "opencl", op)
    passed = collections.Counter(kernel for name in names for kernel in name.split("+"))
    has_gpu = "(gpu," in assay("list", "devices").stdout
    for path in OPENCL_PATHS[op] + (GPU_PATHS.get(op, []) if has_gpu else []):
        assert passed[path] >= 2, f"{path} among {passed}"


def test_onednn_scatters_many_single_elements_within_the_timeout(assay):
    assay("check", "--backend", "onednn", "--case", "pattern/contended_scatter/2", "--out", "assay-out")
    assert [result["status"] for result in assay.results()] == ["pass"]
