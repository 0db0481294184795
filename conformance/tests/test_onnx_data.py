"""ONNX's own test cases vouch for the reference."""

from pathlib import Path

import onnx
import pytest


def test_debians_cases_pass_or_are_refused_with_a_reason(assay):
    assay("check", "/usr/share/libonnx-testdata/data", status=1)
    # Its indices count in a smaller output than output_shape gives. Later releases of ONNX have corrected them.
    [finding] = assay.report()["findings"]
    assert Path(finding["first_case"]).name == "test_maxunpool_export_with_output_shape"
    assert (finding["reason"], finding["cases"]) == ("stored-output", 1)
    summary = assay.report()["summary"]
    for backend, least in {"reference": 720, "opencl": 550, "onednn": 350}.items():
        assert summary[backend]["pass"] >= least
    assert all(result["reason"] for result in assay.results() if result["status"] == "unsupported")


@pytest.mark.parametrize("backend", ["reference", "onednn", "opencl"])
def test_the_python_packages_cases_give_no_failure(assay, backend):
    assay("check", Path(onnx.__file__).parent / "backend/test/data", "--backend", backend)
