"""A backend is told how it computes, and fails only where it is wrong."""

import os
from pathlib import Path

import onnx
import onnx.parser
import pytest

BACKEND = f"python:{Path(__file__).with_name('looser_backend.py')},name=mine"
CONV = "(float[1,2,8,8] x, float[32,2,3,3] w) => (float[1,32,6,6] y) { y = Conv(x, w) }"


def check(assay, *arguments, status=0, **variables):
    return assay("check", "--backend", BACKEND, "--jobs", 1, *arguments, status=status, env=os.environ | variables)


def check_model(assay, graph, *arguments, **options):
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> g {graph}'), assay.folder / "m.onnx")
    check(assay, "m.onnx", *arguments, **options)
    return assay.results()[0]


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
def test_a_16_bit_accumulator_passes_and_a_dropped_term_in_it_fails(assay, dtype):
    products = ("--suite", "layer", "--op", "MatMul", "--dtype", dtype, "--cases", 60)
    done = check(assay, *products)
    assert f"{dtype}: MatMul" in done.stdout
    assert assay.report()["support"]["mine"]["MatMul"]["arithmetic"] == "native16"
    check(assay, *products, status=1, FAULT="dropped-term")


@pytest.mark.parametrize(
    ("graph", "arguments", "variables", "grade"),
    [
        ("(float[64] a, float[64] b) => (float[64] y) { y = Div(a, b) }", (), {}, "standard"),
        ("(float16[4,256] a, float16[256,4] b) => (float16[4,4] y) { y = MatMul(a, b) }", (), {}, "native16"),
        ("(float16[256] x) => (float16[256] y) { y = Sigmoid(x) }", (), {}, "native16"),
        ("(float[64] x) => (float[64] y) { y = Tanh(x) }", (), {}, "approximate"),
        ("(float[8,8] x) => (float[8,8] y) { y = Softmax(x) }", ("--range", "x=995:1000"), {}, "approximate"),
        (CONV, (), {}, "approximate"),
    ],
)
def test_the_strictest_grade_that_fits_is_given_and_strict_takes_only_standard(
    assay, graph, arguments, variables, grade
):
    result = check_model(assay, graph, *arguments, **variables)
    assert (result["status"], result["arithmetic"]) == ("pass", grade)
    strict = check_model(assay, graph, *arguments, "--strict", status=int(grade != "standard"), **variables)
    assert strict["reason"] == ("" if grade == "standard" else "imprecise")


def test_a_convolution_by_fft_passes(assay):
    assert check_model(assay, CONV, TRANSFORM="fft")["status"] == "pass"


@pytest.mark.parametrize(
    ("graph", "arguments", "fault"),
    [
        (CONV, (), "tf32"),
        ("(float[64] x) => (float[64] y) { y = Tanh(x) }", (), "coarse"),
        ("(float16[200] x) => (float16 y) { y = ReduceMean<keepdims=0>(x) }", ("--range", "x=400:500"), ""),
    ],
)
def test_no_grade_excuses_tf32_a_coarse_function_or_an_overflow_on_the_way(assay, graph, arguments, fault):
    assert check_model(assay, graph, *arguments, status=1, FAULT=fault)["reason"] == "value"


def test_a_looser_grade_is_a_regression(assay):
    graph = "(float16[256] x) => (float16[256] y) { y = Sigmoid(x) }"
    check_model(assay, graph)
    assay("check", "m.onnx", "--backend", "reference,name=mine", "--out", "before")
    assert "looser grade" in assay("report", "diff", "before", "assay-out", status=1).stdout
