"""The invalid suite from the command line."""

import onnx

CREDULOUS = """
import numpy

class Prepared:
    def run(self, inputs):
        return [numpy.zeros(2, numpy.float32)]

def prepare(model, device):
    return Prepared()
"""

FRAGILE = """
import os

def prepare(model, device):
    os._exit(9)
"""


def check(assay, source, op, status):
    (assay.folder / "mine.py").write_text(source)
    assay("check", "--backend", "python:mine.py", "--suite", "invalid", "--op", op, status=status)
    return {(r["variant"], r["status"], r["reason"]) for r in assay.results()}


def test_built_in_backends_refuse_every_case_and_gain_no_support_by_it(assay):
    assay("check", "--suite", "invalid", "--op", "LSTM,SpaceToBatchNd,Gather")
    assert {r["status"] for r in assay.results() if r["backend"] == "reference"} == {"pass"}
    assert not any(assay.report()["support"].values())


def test_numbers_fail_each_firm_rule_and_are_a_convention_for_an_open_one(assay):
    outcomes = check(assay, CREDULOUS, "Gemm", status=1)
    assert ("gemm.inner_extents", "fail", "accepted-invalid") in outcomes
    assert ("gemm.declared_output", "convention", "gemm.declared_output") in outcomes
    [finding] = assay.report()["findings"]
    assert len(finding["members"]) == len({rule for rule, status, _ in outcomes if status == "fail"})


def test_a_crash_is_no_refusal(assay):
    (assay.folder / "mine.py").write_text(FRAGILE)
    assay("check", "--backend", "python:mine.py", "--suite", "invalid", "--op", "Relu", "--cases", 1, status=1)
    assert [r["status"] for r in assay.results()] == ["crash"]


def test_an_operator_of_our_own_is_not_expanded(assay):
    assert {status for _, status, _ in check(assay, CREDULOUS, "Stack", status=0)} == {"unsupported"}


def test_a_saved_case_replays_until_it_is_mended(assay):
    check(assay, CREDULOUS, "Relu", status=1)
    finding = next(f for f in assay.report()["findings"][0]["members"] if "relu.attribute" in f["detail"])
    repro = assay.folder / "assay-out" / finding["repro"]
    assay("check", repro, "--backend", "python:mine.py", "--backend", "reference", "--out", "again", status=1)
    assert [(r["suite"], r["status"]) for r in assay.results("again")] == [("invalid", "fail"), ("invalid", "pass")]

    model = onnx.load(repro / "model.onnx")
    model.graph.node[0].ClearField("attribute")
    onnx.save(model, repro / "model.onnx")
    assert "but it is valid" in assay("check", repro, "--out", "mended", status=2).stderr
