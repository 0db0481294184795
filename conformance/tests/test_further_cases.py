"""A narrow backend gets further layer cases of the forms that it takes."""

import os

import pytest

NARROW = """
import os, types, onnxruntime

def prepare(model, device):
    first = model.graph.input[0].type.tensor_type
    if "wide" not in os.environ["BACKEND"] and (first.elem_type != 1 or len(first.shape.dim) != 2):
        raise NotImplementedError("only matrices of f32")
    session = onnxruntime.InferenceSession(model.SerializeToString())
    names = [value.name for value in session.get_inputs()]
    return types.SimpleNamespace(run=lambda inputs: session.run(None, dict(zip(names, inputs))))
"""


@pytest.fixture
def check(assay):
    (assay.folder / "narrow.py").write_text(NARROW)

    def run(out, *more, backend="narrow"):
        arguments = ["--backend", "python:narrow.py", "--suite", "layer", "--op", "Abs,Neg", "--out", out, *more]
        assay("check", *arguments, env=os.environ | {"BACKEND": backend})
        return assay.results(out)

    return run


def test_each_operator_gets_forty_right_cases_and_few_more_refusals(assay, check):
    results = check("whole")
    for op in ("Abs", "Neg"):
        assert sum(row["op"] == op and row["status"] == "pass" for row in results) == 40
    planned, further = (
        [row["status"] for row in results if row.get("further", False) == is_further] for is_further in (False, True)
    )
    assert planned.count("unsupported") > 5 * planned.count("pass")
    assert further.count("pass") > 2 * further.count("unsupported")
    assert not any(row.get("further") for row in check("counted", "--cases", 20))

    assert check("one-job", "--jobs", 1) == results
    for shard in (1, 2, 3):
        check(f"shard-{shard}", "--shard", f"{shard}/3")
    assay("report", "merge", "shard-1", "shard-2", "shard-3", "--out", "merged")
    assert sorted(assay.results("merged"), key=str) == sorted(results, key=str)

    lines = (assay.folder / "whole/results.jsonl").read_text().splitlines(keepends=True)
    (assay.folder / "whole/results.jsonl").write_text("".join(lines[:-9]))
    assert check("whole", "--resume") == results


@pytest.mark.parametrize("keeps_results", [True, False])
def test_further_cases_neither_hide_a_regression_nor_feign_one(assay, check, keeps_results):
    for backend in ("narrow", "wide"):
        check(backend, backend=backend)
        if not keeps_results:
            (assay.folder / backend / "results.jsonl").unlink()
    assay("report", "diff", "narrow", "wide")
    assert "LOST" in assay("report", "diff", "wide", "narrow", status=1).stdout


def test_an_outside_backend_gets_three_times_the_cases_of_each_idiom(assay):
    selection = ["--suite", "pattern", "--op", "Range"]
    assay("check", "--backend", "reference", *selection, "--out", "own")
    assay("check", "--backend", "onnxruntime", *selection, "--out", "outside", "--fail-on", "lax")
    own, outside = ({row["case"] for row in assay.results(out)} for out in ("own", "outside"))
    assert own < outside
    assert len(outside) == 3 * len(own)


def test_a_slow_backend_gets_fewer_cases_unless_more_are_asked_for(assay):
    (assay.folder / "slow.py").write_text("from onnxruntime.backend import prepare\nassay_seconds_per_case = 100")
    arguments = ["check", "--backend", "python:slow.py", "--suite", "layer", "--op", "Abs,Neg"]
    assert "runs with --cases 3" in assay(*arguments).stderr
    assert len(assay.results()) == 6
    assay(*arguments, "--cases", 5)
    assert len(assay.results()) == 10
