"""A known failure covers its own bug in other cases, and hides no other bug."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from switched import check, tensor, write_case, write_cases

STORED = Path(__file__).with_name("stored")
KNOWN = ("--known", "known.json")
F16, F64 = {"dtype": np.float16}, {"dtype": np.float64}


def list_as_known(assay, bug, *arguments):
    check(assay, bug, *arguments, status=1)
    assay("known", "known.json", "--because", bug)


def covered(assay):
    return [result["known"] for result in assay.results() if result["status"] != "pass"]


def new_findings(assay):
    return [finding for finding in assay.report()["findings"] if not finding["known"]]


def assert_replays(assay, bugs):
    """Each new finding's repro shows the new bug by itself."""
    for finding in new_findings(assay):
        check(assay, bugs, Path("assay-out", finding["repro"]), status=1)


# The known bug, the case that is listed and another case of it; then a new bug and a case of that.
PAIRS = [
    ("over-4096", tensor(70, 70), tensor(4099), "over-16", tensor(5000)),
    ("over-4096", tensor(5000), tensor(3, 40, 40), "from-100-to-3000", tensor(2000)),
    ("large-f16", tensor(300, **F16), tensor(11, 10, **F16), "f16", tensor(200, **F16)),
    ("scalar", tensor(), tensor(**F16), "over-16", tensor(40)),
    ("one-element", tensor(1), tensor(1, 1), "over-4096", tensor(5000)),
    ("f16", tensor(4, **F16), tensor(30, 2, **F16), "f64", tensor(4, **F64)),
    ("negative", tensor(4), tensor(9, 9), "over-16", tensor(40)),
    ("fraction", tensor(4), tensor(9, 9), "always", tensor(4)),
    ("slight", tensor(4), tensor(500), "over-2", tensor(4)),
    ("always", tensor(4), tensor(500), "nan", tensor(4)),
    ("abort", tensor(4, **F64), tensor(6, **F64), "segv", tensor(4, **F64)),
    ("abort", tensor(4, **F64), tensor(6, **F64), "other-abort", tensor(4, **F64)),
    ("error", tensor(4, **F64), tensor(6, 2, **F64), "other-error", tensor(4, **F64)),
    ("flaky", tensor(1001), tensor(2002), "over-16", tensor(40)),
]


@pytest.mark.parametrize(("old", "listed", "same", "new", "other"), PAIRS, ids=[f"{p[0]}+{p[3]}" for p in PAIRS])
def test_an_entry_covers_its_own_bug_and_no_other(assay, old, listed, same, new, other):
    write_case(assay.folder / "listed", listed)
    write_case(assay.folder / "same", same)
    write_case(assay.folder / "other", other)
    list_as_known(assay, old, "listed")
    check(assay, old, "listed", "same", *KNOWN, status=0)
    assert covered(assay) == [True, True]
    check(assay, f"{old} {new}", "other", *KNOWN, status=1)
    assert covered(assay) == [False]
    assert_replays(assay, new)


def test_a_bug_in_every_type_but_one_stays_covered_on_another_seed(assay):
    generated = ("--op", "Neg", "--suite", "layer", "--cases", 30)
    list_as_known(assay, "not-f32", *generated)
    check(assay, "not-f32", *generated, *KNOWN, "--seed", 1, status=0)
    assert len(covered(assay)) > 5


def test_a_second_bug_in_a_case_with_the_trigger_is_found(assay):
    write_case(assay.folder / "case", tensor(40), body="y = LeakyRelu<alpha = 0.5>(x)")
    list_as_known(assay, "alpha", "case")
    check(assay, "alpha leaky-over-16", "case", *KNOWN, status=1)
    assert "alpha" not in new_findings(assay)[0]["smallest"]


@pytest.mark.parametrize("path", ["graph", "graph/model.onnx"])
def test_an_entry_covers_only_its_own_node_of_a_graph(assay, path):
    body = "a = LeakyRelu<alpha = 0.5>(x)  b = Neg(a)  y = Abs(b)"
    write_case(assay.folder / "graph", tensor(6), body=body)
    list_as_known(assay, "alpha", path)
    check(assay, "alpha", path, *KNOWN, status=0)
    for new in ("abs", "fusion"):
        check(assay, f"alpha {new}", path, *KNOWN, status=1)
        assert not assay.results()[-1]["known"]


def test_a_small_known_error_does_not_cover_a_gross_one_in_its_fusion(assay):
    write_case(assay.folder / "graph", tensor(6), body="a = Neg(x)  y = Abs(a)")
    list_as_known(assay, "slight", "graph")
    check(assay, "slight", "graph", *KNOWN, status=0)
    check(assay, "slight fusion", "graph", *KNOWN, status=1)


def test_many_flaky_cases_earn_an_entry_no_trust(assay):
    write_cases(assay.folder / "cases", [tensor(1001 + i) for i in range(7)] + [tensor(5, **F16)])
    list_as_known(assay, "flaky", "cases")
    check(assay, "flaky f16", "cases", *KNOWN, status=1)
    assert covered(assay) == [True] * 7 + [False]


def test_an_entry_that_needs_an_earlier_case_covers_no_steady_failure(assay):
    write_cases(assay.folder / "cases", [tensor(11), tensor(12), tensor(40)])
    list_as_known(assay, "after-11", "cases")
    check(assay, "after-11", "cases", *KNOWN, status=0)
    check(assay, "after-11 over-16", "cases", *KNOWN, status=1)
    assert covered(assay) == [True, False]


def test_an_entry_for_an_invalid_model_covers_only_its_message(assay):
    (assay.folder / "crashing.py").write_text(
        "import os\ndef prepare(model, device):\n    os._exit(int(os.environ['BUGS']))\n"
    )
    invalid = ("--op", "Gather", "--suite", "invalid", "--cases", 1)
    check(assay, "5", *invalid, status=1, backend="crashing.py")
    assay("known", "known.json", "--because", "It exits")
    check(assay, "5", *invalid, *KNOWN, status=0, backend="crashing.py")
    check(assay, "6", *invalid, *KNOWN, status=1, backend="crashing.py")


def test_a_merge_keeps_a_new_finding_apart_from_a_known_one(assay):
    write_cases(assay.folder / "cases", [tensor(5000), tensor(2000)])
    list_as_known(assay, "over-4096", "cases")
    for shard, status in (1, 0), (2, 1):
        check(
            assay, "over-4096 from-100-to-3000", "cases", *KNOWN, "--shard", f"{shard}/2", "--out", shard, status=status
        )
    assay("report", "merge", 1, 2, "--out", "assay-out", status=1)
    assert covered(assay) == [True, False]


@pytest.mark.parametrize(
    ("old", "same", "new", "other"),
    [
        ("over-4096", tensor(4099), "from-100-to-3000", tensor(2000)),
        ("scalar", tensor(), "over-16", tensor(40)),
        ("fraction", tensor(9, 9), "always", tensor(4)),
        ("slight", tensor(500), "over-2", tensor(40)),
        ("error", tensor(6, 2, **F64), "other-error", tensor(4, **F64)),
    ],
    ids=["size", "no-need", "fraction", "small-error", "message"],
)
def test_an_entry_of_the_first_release_learns_its_bounds_from_its_repro(assay, old, same, new, other):
    shutil.copy(STORED / f"known/{old}.json", assay.folder / "known.json")
    assert all("bounds" not in entry for entry in json.loads((assay.folder / "known.json").read_text())["known"])
    write_case(assay.folder / "same", same)
    write_case(assay.folder / "other", other)
    check(assay, old, "same", *KNOWN, status=0)
    assert covered(assay) == [True]
    check(assay, f"{old} {new}", "other", *KNOWN, status=1)
    assert covered(assay) == [False]
