"""ONNX's own test cases vouch for the reference."""

from pathlib import Path

import onnx
import pytest


def test_debians_cases_pass_or_are_refused_with_a_reason(assay):
    assay("check", "/usr/share/libonnx-testdata/data")
    summary = assay.report()["summary"]
    for backend, least in {"reference": 720, "opencl": 550, "onednn": 350}.items():
        assert summary[backend]["pass"] >= least
    assert all(result["reason"] for result in assay.results() if result["status"] == "unsupported")


@pytest.mark.parametrize("backend", ["reference", "onednn", "opencl"])
def test_the_python_packages_cases_give_no_failure(assay, backend):
    assay("check", Path(onnx.__file__).parent / "backend/test/data", "--backend", backend)
