"""Exit 0 says that what was asked was judged, and exit 1 that the backend is at fault."""

import shutil
import xml.etree.ElementTree as ET

import numpy as np
import onnx
import pytest
from stored_cases import evaluator, last_line, parse, statuses, verdicts, write_test

X = np.float32([1, -2, 3])
NEG = "g (float[3] x) => (float[3] y) { y = Neg(x) }"
# The reference lacks this operator.
BINARIZER = "g (float[2, 2] x) => (float[2, 2] y) { y = ai.onnx.ml.Binarizer(x) }"
# The reference declines a Loop without `cond` whose body gives false.
NO_ORACLE = """g (float[3] x) => (float[3] y) <int64 two = {2}> {
  a = Neg(x)
  y = Loop(two, "", a) <body = b (int64 i, bool go, float[3] v) => (bool on, float[3] w) {
    on = Less(i, i) w = Abs(v) }>
}"""
REFERENCE = "--backend=reference"
FUTURE = 99


def save(assay, graph, opset=21):
    onnx.save(parse(graph, opset), assay.folder / "m.onnx")


@pytest.mark.parametrize("backend", [REFERENCE, "--backend=onnxruntime"])
def test_a_model_that_is_not_judged_end_to_end_exits_3_in_every_format(assay, backend):
    save(assay, NO_ORACLE)
    done = assay("check", "m.onnx", backend, status=3)
    assert "m.onnx was not judged end to end" in last_line(done)
    assert "0 of 2 layers are wrong, and 1 got no verdict" in done.stdout
    assert "not judged end to end" in (assay.folder / "assay-out/report.md").read_text()
    assert "not judged end to end" in ET.parse(assay.folder / "assay-out/junit.xml").find(".//error").get("message")
    assay("report", "merge", "assay-out", "--out", "merged", status=3)


def test_stored_outputs_are_the_way_to_have_it_judged(assay):
    write_test(assay.folder, NO_ORACLE, ([X], [abs(X)]))
    assay("check", "model.onnx", "--backend=onnxruntime")


def test_a_wrong_layer_outweighs_what_was_not_judged(assay):
    save(assay, NO_ORACLE)
    assay("check", "m.onnx", evaluator(assay, "y[0] = y[0] + 1"), status=1)


def test_a_model_that_is_right_only_layer_by_layer_does_not_pass(assay):
    save(assay, "g (float[3] x) => (float[3] y) { a = Tanh(x) \n y = Neg(a) }")
    assay("check", "m.onnx", evaluator(assay, "if len(model.graph.node) > 1: y[0] = y[0] * np.nan"), status=1)
    assert statuses(assay) == ["pass", "pass", "fail"]


def test_a_model_that_the_time_limit_cuts_off_is_not_proved(assay):
    save(assay, "g (float[3] x) => (float[3] y) { a = Tanh(x) \n y = Neg(a) }")
    done = assay(
        "check", "m.onnx", evaluator(assay, "__import__('time').sleep(0.1)"), "--time=1ms", "--jobs=1", status=3
    )
    assert "--time" in last_line(done)


def test_shards_of_a_model_are_proved_only_together(assay):
    save(assay, NO_ORACLE)
    assay("check", "m.onnx", REFERENCE, "--shard=2/2", "--out=b")
    assay("check", "m.onnx", REFERENCE, "--shard=1/2", "--out=a", status=3)
    assay("report", "merge", "a", "b", "--out=whole", status=3)


def test_a_folder_counts_what_was_not_judged_and_needs_one_verdict(assay):
    write_test(
        assay.folder / "cases/binarizer", BINARIZER, ([np.eye(2, dtype=np.float32)], [np.eye(2, dtype=np.float32)])
    )
    assert "cases had no case judged on reference" in last_line(assay("check", "cases", REFERENCE, status=3))
    write_test(assay.folder / "cases/neg", NEG, ([X], [-X]))
    assert "1 of 2 cases on reference (1 declined)" in last_line(assay("check", "cases", REFERENCE))


def truncate(file):
    file.write_bytes(file.read_bytes()[:-5])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda case: truncate(case / "model.onnx"), "model.onnx: not an ONNX model"),
        (lambda case: (case / "model.onnx").unlink(), "model.onnx: No such file"),
        (lambda case: truncate(case / "test_data_set_0/output_0.pb"), "output_0.pb: not an ONNX tensor"),
        (lambda case: (case / "test_data_set_0/input_0.pb").unlink(), "input_0.pb: No such file"),
        (
            lambda case: (case / "test_data_set_0/output_0.pb").rename(case / "test_data_set_0/output_1.pb"),
            "no output 1",
        ),
        (lambda case: (case / "data.json").write_text('{"rtol": "small"}'), "data.json: expected"),
        (lambda case: onnx.save(parse(NEG.replace("Neg", "Not")), case / "model.onnx"), "not.input_type"),
    ],
)
@pytest.mark.parametrize("options", [[], ["--op=Neg,Not"]])
def test_a_broken_case_costs_only_itself(assay, damage, cause, options):
    for name in "abc":
        write_test(assay.folder / "cases" / name, NEG, ([X], [-X]))
    damage(assay.folder / "cases/b")
    done = assay("check", "cases", REFERENCE, *options, status=2)
    assert cause in done.stderr
    assert "1 case could not be read" in done.stderr.splitlines()[-1]
    assert statuses(assay) == ["pass", "inconclusive", "pass"]
    assert assay.report()["complete"]


def test_no_test_folder_is_skipped_in_silence(assay):
    cases = assay.folder / "cases"
    for folder in (cases / "renamed", cases / "earlier_case_study", assay.folder / "elsewhere"):
        write_test(folder, NEG, ([X], [-X]))
    (cases / "renamed/model.onnx").rename(cases / "renamed/neg.onnx")
    (cases / "linked").symlink_to("../elsewhere")
    (cases / "loop").symlink_to(".")
    shutil.copy(cases / "renamed/neg.onnx", cases / "loose.onnx")
    done = assay("check", "cases", REFERENCE)
    assert [r["case"] for r in assay.results()] == ["cases/earlier_case_study", "cases/linked", "cases/renamed"]
    assert "cases/loose.onnx" in done.stderr


def test_a_bug_in_prepare_shows_among_many_missing_operators(assay):
    (assay.folder / "picky.py").write_text(
        "import types\n"
        "def prepare(model, device):\n"
        "    if (op := model.graph.node[0].op_type) != 'Neg':\n"
        "        raise NotImplementedError(op)\n"
        "    [None, None, None][len(model.graph.input[0].type.tensor_type.shape.dim)]\n"
        "    return types.SimpleNamespace(run=lambda inputs: [-inputs[0]])\n"
    )
    ops = "Neg,Abs,Exp,Log,Sin,Cos,Tan,Erf,Relu,Tanh,Sqrt,Sign"
    done = assay("check", "--backend=python:picky.py", "--suite=layer", "--dtype=f32", "--cases=12", "--op", ops)
    assert "IndexError: list index out of range" in done.stdout


@pytest.mark.parametrize(
    "graph",
    [
        "g (int32[64] a, int32[64] b) => (int32[64] y) { y = Div(a, b) }",
        "g (int64[64] a, int32[64] b) => (int64[64] y) { c = Cast<to = 7>(b) \n y = Mod(a, c) }",
    ],
)
def test_no_divisor_is_drawn_as_zero(assay, graph):
    save(assay, graph)
    assay("check", "m.onnx", "--backend=onnxruntime")
    assert set(statuses(assay)) == {"pass"}


def test_an_error_at_an_undefined_result_is_no_finding(assay):
    save(assay, "g (int32[4] a) => (int32[4] y) { zero = Sub(a, a) \n y = Div(a, zero) }")
    assay("check", "m.onnx", "--backend=onnxruntime", status=3)
    assert statuses(assay) == ["pass", "inconclusive", "inconclusive"]


def test_an_error_on_guessed_inputs_is_no_finding_but_on_given_ones_it_is(assay):
    save(assay, BINARIZER)
    backend = evaluator(assay, "raise ValueError('bad input')")
    assert "guessed the inputs" in last_line(assay("check", "m.onnx", backend, status=3))
    np.save(assay.folder / "x.npy", np.eye(2, dtype=np.float32))
    assay("check", "m.onnx", backend, "--input=x.npy", status=1)


def test_a_newer_opset_passes_by_agreement_and_a_disagreement_is_not_proved(assay):
    save(assay, "g (float[3] x) => (float[3] y) { a = Tanh(x) \n y = Neg(a) }", FUTURE)
    assay("check", "m.onnx")
    assert f"opset {FUTURE}" in assay("run", "m.onnx").stderr
    assert f"opset {FUTURE}" in last_line(assay("check", "m.onnx", evaluator(assay, "y[0] = y[0] + 1"), status=3))
    assert set(statuses(assay)) == {"inconclusive"}


def test_a_newer_opset_may_bring_a_form_that_is_invalid_today(assay):
    save(assay, "g (float[3] x) => (float[3] y) { a = Neg<flavour = 2>(x) \n y = Abs(a) }", FUTURE)
    assay("check", "m.onnx", REFERENCE, status=3)
    assert statuses(assay) == ["unsupported", "pass", "unsupported"]


def test_stored_outputs_settle_what_a_newer_opset_means(assay):
    wrong = evaluator(assay, "y[0] = y[0] + 1")
    write_test(assay.folder / "same", NEG, ([X], [-X]), opset=FUTURE)
    assay("check", "same", wrong, status=1)
    write_test(assay.folder / "changed", NEG, ([X], [1 - X]), opset=FUTURE)
    assay("check", "changed", wrong)
    assay("check", "changed", REFERENCE, status=3)


@pytest.mark.parametrize(
    "fault",
    [
        "y[0] = y[0][: len(runs[0][0])]",
        "if len(inputs[0]) != len(runs[0][0]): raise ValueError('shape changed')",
        "if len(inputs[0]) < max(len(run[0]) for run in runs): y[0] = y[0] + 1",
    ],
    ids=["keeps", "raises", "cannot shrink"],
)
@pytest.mark.parametrize("path", [".", "m.onnx"])
def test_one_prepared_model_meets_several_shapes(assay, fault, path):
    graph = "g (float[N] x) => (float[N] y) { y = Neg(x) }"
    if path == ".":
        write_test(assay.folder, graph, ([X], []), ([np.tile(X, 2)], []))
    else:
        save(assay, graph)
    assay("check", path, evaluator(assay, fault), status=1)
    assert verdicts(assay) == [("fail", "unstable")]
    (finding,) = assay.report()["findings"]
    repro = f"assay-out/{finding['repro']}"
    assay("check", repro, evaluator(assay, fault), "--out=again", status=1)
    assay("check", repro, evaluator(assay), "--out=again")


@pytest.mark.parametrize(
    "graph",
    [
        "g (float[N, 3] x) => (float[3] y) <int64[1] s = {3}> { y = Reshape(x, s) }",
        """g (float[L] x) => (float[L] y) <int64 zero = {0}, int64 one = {1}, int64[1] rows = {16}> {
          n = Size(x) \n at = Range(zero, n, one) \n table = ConstantOfShape(rows) \n y = Gather(table, at) }""",
    ],
    ids=["shape", "values"],
)
def test_a_second_shape_is_drawn_only_if_the_model_takes_it(assay, graph):
    save(assay, graph)
    assay("check", "m.onnx", REFERENCE, "--backend=onnxruntime")


def test_guessed_dimensions_grow_until_the_model_takes_them_or_else_are_named(assay):
    save(assay, "g (float[1, 1, W] x) => (float[1, 1, ?] y) { y = MaxPool<kernel_shape = [100]>(x) }")
    assay("check", "m.onnx", REFERENCE)
    save(assay, "g (float[1, 1, W] x) => (float[7] y) <int64[1] s = {7}> { y = Reshape(x, s) }")
    complaint = assay("check", "m.onnx", REFERENCE, status=2).stderr
    assert "x f32[1,1,W] as [1,1,16]" in complaint
    assert "--dim" in complaint


@pytest.mark.parametrize(
    ("ports", "options"),
    [("(float[N, 3] x) => (float[1, 3] y)", ["--dim=N=2"]), ("(float[2, 3] x) => (float[2, 3] y)", [])],
)
def test_stale_shapes_are_hints(assay, ports, options):
    save(assay, f"g {ports} <float[1, 3] a> {{ a = Tanh(x) \n y = Neg(a) }}")
    assay("check", "m.onnx", *options)
    assay("run", "m.onnx", *options)
    assay("check", "m.onnx", *options, evaluator(assay, "y[0] = y[0] + 1"), status=1)
    trusting = evaluator(assay, "if model.graph.value_info: y[0] = y[0][:1]")
    assert "declares 'a' as f32[1,3]" in last_line(assay("check", "m.onnx", *options, trusting, status=3))


def test_right_outputs_do_not_excuse_a_crash_when_the_model_is_released(assay):
    (assay.folder / "late.py").write_text(
        """
import os, onnxruntime.backend

class Prepared:
    def __init__(self, model):
        self.run = onnxruntime.backend.prepare(model).run
        self.is_broken = model.graph.node[0].op_type == "Neg"

    def __del__(self):
        if self.is_broken:
            os.abort()

def prepare(model, device):
    return Prepared(model)
"""
    )
    selection = ["--op", "Abs,Neg", "--suite", "layer", "--dtype", "f32", "--cases", 2, "--jobs", 1]
    assay("check", "--backend", "python:late.py", *selection, status=1)
    assert {(result["op"], result["status"]) for result in assay.results()} == {("Abs", "pass"), ("Neg", "crash")}
    assert "when its model was released" in assay.report()["findings"][0]["detail"]
