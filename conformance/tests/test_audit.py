"""`assay audit` and the coverage of a run, from the command line."""

import json
from pathlib import Path

import pytest

ONNX_TESTS = Path("/usr/share/libonnx-testdata/data/node")


def audit(assay, *options, status=0):
    done = assay("audit", "--jobs", 1, "--checks", 0, "--study", 0, *options, status=status)
    results = json.loads((assay.folder / "assay-out/audit.json").read_text())
    return done.stdout, {fault["name"]: fault for fault in results["faults"]}


@pytest.fixture
def one_onnx_test():
    if not ONNX_TESTS.exists():
        pytest.skip("needs libonnx-testdata")
    return ["--onnx-data", ONNX_TESTS / "test_leakyrelu"]


def test_it_scores_the_suites_and_onnx_data_on_the_same_faults(assay, one_onnx_test):
    output, faults = audit(assay, "--op", "leakyrelu", "--fault", "Attribute-Ignored", *one_onnx_test)
    assert "3 of 3 (100.0%)" in output
    assert {name: (fault["caught"], fault["caught_by_onnx"]) for name, fault in faults.items()} == {
        "attribute-ignored/LeakyRelu/alpha": (True, True),
        "attribute-ignored/LeakyRelu/alpha@large": (True, False),
        "attribute-ignored/LeakyRelu/alpha@tail": (True, False),
    }
    # An ordinary run in a new process, which has seen no earlier case, is caught by the same one.
    name = "attribute-ignored/LeakyRelu/alpha@large"
    worker = f"exec:'{assay.bin / 'assay'}' audit --serve {name}"
    assay("check", "--case", faults[name]["case"], "--backend", worker, status=1)


def test_a_miss_is_listed_and_fails_the_audit(assay, one_onnx_test):
    output, faults = audit(
        assay, "--fault", "size-threshold/MatMul/rows,lengths-rounded", "--cases", 1, *one_onnx_test, status=1
    )
    assert "lengths-rounded/LSTM, in " in output
    assert not faults["lengths-rounded/LSTM"]["caught"]


def test_crashes_are_caught_in_a_worker(assay, one_onnx_test):
    _, faults = audit(
        assay, "--op", "Gemm,SpaceToBatchNd", "--fault", "crash-optional-operand,zero-block-divides", *one_onnx_test
    )
    assert [fault["verdict"] for fault in faults.values()] == ["crash (run)", "crash (prepare)"]


def test_faults_in_opencl_kernels_are_caught_on_the_device(assay, one_onnx_test):
    _, faults = audit(assay, "--op", "ExampleNorm,ExampleReorg,ExampleSwish", *one_onnx_test)
    if any("skipped" in fault for fault in faults.values()):
        pytest.skip("needs an OpenCL device")
    assert [fault["caught"] for fault in faults.values()] == [True] * 7


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--fault", "tf32-operand"], "tf32-operands"),
        (["--op", "Relu", "--fault", "resize-tie"], "no fault matches"),
        (["--serve", "nothing"], "nothing"),
        (["--onnx-data", "absent"], "absent"),
        (["--no-faults", "--checks", 0], "nothing to do"),
    ],
)
def test_bad_options_are_named(assay, options, cause):
    assert cause in assay("audit", *options, status=2).stderr


def test_the_coverage_of_shards_merges_to_that_of_the_whole_run(assay):
    options = ["--backend", "reference", "--op", "Gemm", "--suite", "layer", "--cases", 24, "--jobs", 1]
    assay("check", *options, "--out", "whole")
    for shard in (1, 2):
        assay("check", *options, "--shard", f"{shard}/2", "--out", shard)
    assay("report", "merge", 1, 2, "--out", "merged")
    coverage = assay.report("whole")["coverage"]["Gemm"]
    assert assay.report("merged")["coverage"]["Gemm"] == coverage != assay.report("1")["coverage"]["Gemm"]

    values = coverage["values"]
    marked = {
        (a, b)
        for a, row in zip(values, coverage["pairs"], strict=True)
        for b, mark in zip(values, row, strict=True)
        if mark == "x"
    }
    assert marked == {
        (a, b) for result in assay.results("whole") for a in result["features"] for b in result["features"]
    }
