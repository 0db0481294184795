"""A run meets every operator first, keeps to its time, loses no failure, and lists the worst finding first."""

import json
import xml.etree.ElementTree as ElementTree

import numpy as np
from switched import BACKEND, check, tensor, write_case

# It is wrong at once in the sweep's worker, and every further worker, which triage needs, takes long to start.
SLOW_TRIAGE = """
import os, time
if os.path.exists("met-worker") and "slow" in os.environ["BUGS"]:
    time.sleep(1000)
open("met-worker", "w").close()
"""

CREDULOUS = """
import os, types, numpy

def prepare(model, device):
    assert model.graph.node[0].op_type in os.environ["BUGS"]
    return types.SimpleNamespace(run=lambda inputs: [numpy.zeros(2, numpy.float32)])
"""


def test_the_commonest_operators_come_first_and_each_has_its_turn(assay):
    assay("check", "--backend", "reference", "--op", "Abs,Conv,Tanh,Relu", "--suite", "layer", "--cases", 2)
    assert [result["op"] for result in assay.results()] == ["Conv", "Relu", "Tanh", "Abs"] * 2


def test_failures_that_there_is_no_time_for_are_filed_and_resume_examines_them(assay):
    (assay.folder / "mine.py").write_text(SLOW_TRIAGE + BACKEND.read_text())
    for name, op in enumerate(["Abs", "Abs", "Neg"]):
        write_case(assay.folder / f"cases/{name}", tensor(9 + name), body=f"y = {op}(x)")
    options = ["cases", "--time"]
    printed = check(assay, "over-2 abs slow", *options, "1s", status=1, backend="mine.py").stdout
    assert "--resume examines them" in printed
    assert "it was not shrunk" not in printed  # As it would be after waiting for the worker.
    failures = [result for result in assay.results() if result["status"] == "fail"]
    findings = {finding["id"]: finding for finding in assay.report()["findings"]}
    assert {result["finding"] for result in failures} == set(findings)
    assert sum(finding["cases"] for finding in findings.values()) == len(failures)
    repro = assay.folder / "assay-out" / next(iter(findings.values()))["repro"]
    check(assay, "over-2 abs", repro, "--out", "replayed", status=1)

    check(assay, "over-2 abs", *options, "10m", "--resume", status=1, backend="mine.py")
    assert [finding["smallest"] for finding in assay.report()["findings"]] == ["Abs(X f32[1])", "Neg(X f32[3])"]
    assert {path.name for path in (assay.folder / "assay-out/findings").iterdir()} == {
        finding["id"] for finding in assay.report()["findings"]
    }


def test_fail_on_decides_the_exit_status_of_a_run_and_of_its_merge(assay):
    write_case(assay.folder / "cases/a", tensor(3, dtype=np.float64))
    write_case(assay.folder / "cases/b", tensor(30))
    check(assay, "over-16 error", "cases", status=1)
    assert [finding["severity"] for finding in assay.report()["findings"]] == ["wrong", "refusal"]
    check(assay, "error", "cases", "--fail-on", "REFUSAL,lax", status=1)
    check(assay, "error", "cases", "--fail-on", "wrong,crash", status=0)
    assert ElementTree.parse(assay.folder / "assay-out/junit.xml").getroot().get("failures") == "0"
    assay("report", "merge", "assay-out", "--out", "merged")
    assert "wrong" in check(assay, "", "cases", "--fail-on", "rong", status=2).stderr


def test_unchecked_rules_are_one_finding_whose_entries_cover_no_other_rule(assay):
    (assay.folder / "mine.py").write_text(CREDULOUS)

    def run(bugs, *options, status):
        invalid = ["--suite", "invalid", "--op", "Gemm,Relu,Abs", "--cases", 6]
        check(assay, bugs, *invalid, *options, status=status, backend="mine.py")
        return assay.report()["findings"]

    [finding] = run("Gemm Relu", status=1)
    rules = {result["variant"] for result in assay.results() if result["status"] == "fail"}
    assert (finding["severity"], finding["ops"], len(finding["members"])) == ("lax", ["Gemm", "Relu"], len(rules))
    assert all(rule in (assay.folder / "assay-out" / finding["repro"] / "issue.md").read_text() for rule in rules)
    assay("known", "known.json", "--because", "It trusts its callers", "--finding", finding["id"])
    assert len(json.loads((assay.folder / "known.json").read_text())["known"]) == len(rules)

    assert [finding["known"] for finding in run("Gemm Relu", "--known", "known.json", status=0)] == [True]
    new, _ = run("Gemm Relu Abs", "--known", "known.json", status=1)
    assert (new["known"], new["ops"]) == (False, ["Abs"])

    for shard in "12":
        run("Gemm Relu", "--shard", f"{shard}/2", "--out", shard, status=1)
    assay("report", "merge", "1", "2", "--out", "merged", status=1)
    [merged] = assay.report("merged")["findings"]
    assert {member["id"] for member in merged["members"]} == {member["id"] for member in finding["members"]}
    assert merged["cases"] == finding["cases"]
    assert all((assay.folder / "merged" / member["repro"] / "model.onnx").exists() for member in merged["members"])
