"""The adapters for PyTorch, ONNX's evaluator, tract, IREE, MNN and tinygrad."""

import os

import numpy as np
import pytest
from test_adapters import golden, needs, outcomes, passed, save_case

# Each of these is more than one call, since PyTorch orders, pads or counts otherwise than ONNX.
REARRANGED = (
    "Conv,ConvTranspose,MaxPool,AveragePool,Resize,LSTM,GRU,RNN,Gemm,LRN,LayerNormalization,ReduceProd,CumSum,TopK,"
    "ArgMax,Slice,Pad,DepthToSpace,GatherND,ScatterND,ReverseSequence,Pow,QuantizeLinear,GridSample,Einsum"
)


@needs("torch")
def test_torch_agrees_with_the_oracle_where_its_forms_differ_from_onnx(assay):
    assay("check", "--backend", "torch", "--suite", "layer", "--op", REARRANGED, "--cases", 16, "--jobs", 1)
    results = assay.results()
    assert {result["status"] for result in results} <= {"pass", "unsupported", "convention", "inconclusive"}
    right = [result for result in results if result["status"] == "pass"]
    assert {result["op"] for result in right} == set(REARRANGED.split(","))
    assert {result["dtype"] for result in right} >= {"f16", "bf16", "f32", "f64", "i32"}


@needs("torch")
def test_torch_runs_graphs_and_is_not_blamed_for_invalid_models(assay):
    assay("check", "--backend", "torch", "--suite", "graph,invalid", "--op", "Add,MatMul", "--cases", 8, "--jobs", 1)
    statuses = {suite: {r["status"] for r in assay.results() if r["suite"] == suite} for suite in ["graph", "invalid"]}
    assert "pass" in statuses["graph"]
    assert statuses["invalid"] == {"unsupported"}


@needs("torch")
def test_torch_refuses_what_its_kernel_lacks_or_means_otherwise(assay):
    x = np.ones((1, 1, 4), np.float32)
    pool = "(float[1,1,4] x) => (float[1,1,2] y) { y = AveragePool<kernel_shape=[2], %s>(x) }"
    save_case(assay, "strided", pool % "strides=[2]", x)
    save_case(assay, "dilated", pool % "dilations=[2]", x)
    threshold = "(float[1,1,4] x) => (float[1,1,4] y) { y = ThresholdedRelu(x) }"
    save_case(assay, "number", threshold, x)
    save_case(assay, "nan", threshold, x * np.nan)
    save_case(assay, "unsigned", "(uint32[1,1,4] x) => (uint32[1,1,4] y) { y = Mod(x, x) }", x.astype(np.uint32))
    assay("check", "cases", "--backend", "torch", "--jobs", 1)
    assert {case for case, status in outcomes(assay).items() if status == "pass"} == {"strided", "number"}
    refusals = {result["case"].rpartition("/")[2]: result["why"] for result in assay.results() if "why" in result}
    assert refusals == {"dilated": "attribute", "nan": "other", "unsigned": "dtype"}


@needs("torch")
def test_torch_does_not_fall_back_from_a_missing_gpu(assay):
    done = assay("check", "--backend", "torch,device=cuda", status=2, env={**os.environ, "CUDA_VISIBLE_DEVICES": ""})
    assert "finds no CUDA device" in done.stderr


def test_the_evaluator_of_onnx_runs_stored_cases(assay):
    results = golden(assay, "onnx", "Conv,MatMul,Tanh")
    assert {"Conv/grouped", "Tanh/f16"} <= passed(results)


@pytest.mark.parametrize(
    ("adapter", "module", "packages"),
    [
        ("torch", "torch", "torch"),
        ("onnx", "onnx", "onnx"),
        ("tract", "tract", "tract"),
        ("iree", "iree", "iree-base-compiler iree-base-runtime"),
        ("mnn", "MNN", "MNN"),
        ("tinygrad", "tinygrad", "tinygrad"),
    ],
)
def test_a_missing_package_is_named(assay, adapter, module, packages):
    (assay.folder / "sitecustomize.py").write_text(f"import sys; sys.modules['{module}'] = None")
    done = assay("check", "--backend", adapter, status=2, env={**os.environ, "PYTHONPATH": str(assay.folder)})
    assert f"-m pip install {packages}\n" in done.stderr
