"""Triage loses no failure, and its repro keeps what the failure needs."""

import shutil
from pathlib import Path

import onnx
from switched import BACKEND, check, tensor, write_case


def only_finding(assay):
    [finding] = [found for found in assay.report()["findings"] if not found.get("met_while_shrinking")]
    return finding, Path(assay.folder, "assay-out", finding["repro"])


def test_a_symbolic_dimension_is_kept_only_where_the_failure_needs_it(assay):
    write_case(assay.folder / "case", tensor(30, 2), tensor(70, 2), shape="N, 2")
    check(assay, "symbolic", "case", status=1)
    finding, repro = only_finding(assay)
    assert (finding["smallest"], finding["trigger"]) == ("Neg(X f32[N])", "a symbolic dimension")
    check(assay, "symbolic", repro, status=1)

    check(assay, "always", "case", status=1)
    assert only_finding(assay)[0]["smallest"] == "Neg(X f32[1])"


def test_runs_at_different_shapes_are_kept_and_shrunk(assay):
    write_case(assay.folder / "case", tensor(30), tensor(30), tensor(70), shape="N", body="a = Abs(x)  y = Neg(a)")
    check(assay, "first-shape", "case", status=1)
    finding, repro = only_finding(assay)
    assert (len(finding["ops"]), finding["trigger"]) == (1, "runs at different shapes")
    assert [list(onnx.load_tensor(path).dims) for path in sorted(repro.glob("*/input_0.pb"))] == [[1], [2]]
    check(assay, "first-shape", repro, status=1)
    check(assay, "", repro, status=0)


def test_a_backend_that_allows_one_worker_still_gets_its_findings(assay):
    exclusive = "import os\nos.close(os.open('met-worker', os.O_CREAT | os.O_EXCL))\n"
    (assay.folder / "exclusive.py").write_text(exclusive + BACKEND.read_text())
    write_case(assay.folder / "cases/a", tensor(30))
    write_case(assay.folder / "cases/b", tensor(3))
    check(assay, "over-16", "cases", status=1, backend="exclusive.py")
    assert [result["status"] for result in assay.results()] == ["fail", "pass"]
    finding, repro = only_finding(assay)
    assert "it was not shrunk" in finding["notes"][0]
    check(assay, "over-16", repro, status=1)

    assay("known", "known.json", "--because", "It could not be shrunk")
    shutil.copy(BACKEND, assay.folder / "exclusive.py")
    write_case(assay.folder / "cases/c", tensor(31))
    check(assay, "over-16", "cases", "--known", "known.json", status=1, backend="exclusive.py")
    assert [result["known"] for result in assay.results()] == [True, False, False]
