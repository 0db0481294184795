"""Bugs live in fast paths, so the default generated cases must reach each of them."""

import collections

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


@pytest.mark.parametrize("op", OPENCL_PATHS)
def test_generated_cases_reach_and_pass_every_opencl_path(assay, op):
    assay("check", "--backend", "opencl", "--suite", "layer", "--op", op, "--dtype", "f32", "--timeout", "120s")
    passed = collections.Counter(
        kernel
        for result in assay.results()
        if result["status"] == "pass"
        for implementation in result.get("implementations", [])
        for kernel in implementation.split("+")
    )
    has_gpu = "(gpu," in assay("list", "devices").stdout
    for path in OPENCL_PATHS[op] + (GPU_PATHS.get(op, []) if has_gpu else []):
        assert passed[path] >= 2, f"{path} among {passed}"
