"""Each kind of fault gets its own verdict and a repro, and costs the rest of the run nothing."""

import pytest

OPS = ["LSTM", "Relu", "SpaceToBatchNd", "Stack", "Tanh"]
CASES = 6


def check(assay, fault, *more):
    options = ["--suite", "layer", "--dtype", "f32", "--op", ",".join(OPS), "--cases", CASES]
    assay("check", "--backend", assay.planted(fault), *options, *more, status=1)


@pytest.mark.parametrize(
    ("fault", "op", "status", "reason"),
    [
        ("gate-order-confused/LSTM", "LSTM", "fail", "value"),
        ("always-wrong/Tanh", "Tanh", "fail", "value"),
        ("always-unstable/Tanh", "Tanh", "fail", "unstable"),
        ("always-unwritten/Stack", "Stack", "fail", "unwritten"),
        ("always-overruns/SpaceToBatchNd", "SpaceToBatchNd", "fail", "overrun"),
        ("always-changes-input/Relu", "Relu", "fail", "input-changed"),
        ("always-throws/Relu", "Relu", "fail", "claimed-then-failed"),
        ("always-crashes/Relu", "Relu", "crash", "run"),
        ("always-hangs/Relu", "Relu", "timeout", "run"),
    ],
)
def test_a_fault_gets_its_verdict_and_a_repro(assay, fault, op, status, reason):
    deadline = ["--timeout", "1s"] if fault == "always-hangs/Relu" else []
    check(assay, fault, *deadline)

    results = assay.results()
    assert len(results) == len(OPS) * CASES
    failed = [result for result in results if result["status"] != "pass"]
    assert {(result["op"], result["status"], result["reason"]) for result in failed} == {(op, status, reason)}
    # An empty tensor cannot be wrong, nor one of nothing but NaN.
    with_elements = [result for result in results if result["op"] == op and "size=empty" not in result["features"]]
    assert len(failed) >= len(with_elements) - 1 >= 2

    report = assay.report()
    assert report["complete"]
    [finding] = report["findings"]
    assert (finding["ops"], finding["status"], finding["reason"]) == ([op], status, reason)
    assert finding["cases"] == len(failed)

    repro = "assay-out/" + finding["repro"]
    assay("check", repro, "--backend", assay.planted(fault), *deadline, status=1)
    assert [(result["status"], result["reason"]) for result in assay.results("assay-out/replay")] == [(status, reason)]
    assay("check", repro, "--backend", "reference")
    assert assay.report() == report


def test_the_number_of_jobs_changes_nothing(assay):
    for jobs in (1, 2):
        check(
            assay,
            "gate-order-confused/LSTM",
            "--suite",
            "graph",
            "--backend",
            "reference",
            "--jobs",
            jobs,
            "--out",
            jobs,
        )

    def files(out):
        root = assay.folder / out
        return {path.relative_to(root): path.read_bytes() for path in root.glob("findings/**/*") if path.is_file()}

    assert assay.results("1") == assay.results("2")
    assert assay.report("1")["findings"] == assay.report("2")["findings"]
    assert files("1") == files("2") != {}


def test_a_later_run_removes_old_repros_but_not_the_users_files(assay):
    check(assay, "always-wrong/Tanh")
    repro = assay.folder / "assay-out" / assay.report()["findings"][0]["repro"]
    (repro / "notes.txt").write_text("mine")
    assay("check", "--backend", "reference", "--op", "Relu", "--cases", 1)
    assert [path.name for path in repro.iterdir()] == ["notes.txt"]
