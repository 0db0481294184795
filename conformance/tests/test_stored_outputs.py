"""Test folders are judged by their stored outputs where the oracle cannot, as ONNX's test runner judges them."""

import numpy as np
import pytest
from stored_cases import evaluator, statuses, verdicts, write_test

X = np.float32([0.5, -2, 3])
# The reference has no sequences.
NO_ORACLE = "g (float[3] x) => (float[3] y) { s = SequenceConstruct(x) c = ConcatFromSequence<axis = 0>(s) y = Abs(c) }"
WORDS = np.array(["a", "b"], dtype=object)


@pytest.mark.parametrize(
    ("graph", "inputs", "outputs", "fault", "detail"),
    [
        (
            "g (float[3] x) => (seq(float[3]) y) { y = SequenceConstruct(x, x) }",
            [X],
            [[X, X]],
            "y[0] = y[0][:1]",
            "y expected a sequence of 2, got a sequence of 1",
        ),
        (
            "g (seq(float[3]) x) => (seq(float[3]) y) { y = Identity(x) }",
            [[X, -X]],
            [[X, -X]],
            "y[0] = [y[0][0], y[0][0]]",
            "y[1][0] expected -0.5, got 0.5",
        ),
        (
            "g (string[2] x) => (string[2] y) { y = StringConcat(x, x) }",
            [WORDS],
            [WORDS + WORDS],
            "y[0] = y[0][::-1]",
            "y[0] expected 'aa', got 'bb'",
        ),
    ],
    ids=["sequence-out", "sequence-in", "string"],
)
def test_what_the_reference_lacks_is_sent_judged_replayed_and_listed(assay, graph, inputs, outputs, fault, detail):
    write_test(assay.folder / "case", graph, (inputs, outputs), opset=23)
    assay("check", "case", evaluator(assay))
    assert assay.results()[0]["by_stored_outputs"]
    assay("check", "case", "--backend=reference", status=3)

    wrong = evaluator(assay, fault)
    assay("check", "case", wrong, status=1)
    (finding,) = assay.report()["findings"]
    assert detail in finding["detail"]
    assay("check", f"assay-out/{finding['repro']}", wrong, "--out=again", status=1)
    assay("known", "known.json", "--because=reported")
    assay("check", "case", wrong, "--known=known.json")


@pytest.mark.parametrize(("tolerance", "status"), [({}, 1), ({"rtol": 0.01}, 0), ({"atol": 0.1}, 0)])
def test_a_tests_own_tolerance_counts(assay, tolerance, status):
    write_test(assay.folder, NO_ORACLE, ([X], [abs(X)]), **tolerance)
    assay("check", ".", evaluator(assay, "y[0] = y[0] * np.float32(1.005)"), status=status)


def test_a_wide_tolerance_hides_no_error_from_the_oracle(assay):
    write_test(assay.folder, "g (float[3] x) => (float[3] y) { y = Abs(x) }", ([X], [abs(X)]), rtol=0.5)
    assay("check", ".", evaluator(assay, "y[0] = y[0] * np.float32(1.005)"), status=1)


@pytest.mark.parametrize(("dtype", "gap"), [(np.float32, 18), (np.float64, 40)])
def test_a_tolerance_tighter_than_the_budget_is_held_and_our_backends_meet_it(assay, dtype, gap):
    kind = "float" if dtype == np.float32 else "double"
    x = np.array([0, -gap], dtype)
    y = (x - np.log1p(np.exp(-float(gap)))).astype(dtype)
    write_test(assay.folder / "case", f"g ({kind}[2] x) => ({kind}[2] y) {{ y = LogSoftmax(x) }}", ([x], [y]), atol=0)
    assay(
        "check", "case", "--backend=reference", *(["--backend=onednn", "--backend=opencl"] if kind == "float" else [])
    )

    collapsing = evaluator(assay, "y[0] = inputs[0]")
    assay("check", "case", collapsing, status=1)
    (finding,) = assay.report()["findings"]
    assert "data.json" in finding["detail"]
    assay("check", f"assay-out/{finding['repro']}", collapsing, "--out=again", status=1)


def test_a_tolerance_that_rounding_between_layers_must_miss_is_not_held(assay):
    x = np.float32([0, -18])
    y = (x - np.log1p(np.exp(-18.0))).astype(np.float32)
    graph = "g (float[2] x) => (float[2] y) { e = Exp(x) s = ReduceSum(e) l = Log(s) y = Sub(x, l) }"
    write_test(assay.folder, graph, ([x], [y]), atol=0)
    assay("check", ".", "--backend=reference")


DROPOUT = """g (float[64] x, float ratio, bool trains) => (float[64] y, float[64] z) {
  y = Dropout(x, ratio, trains)
  z = Neg(x)
}"""


@pytest.mark.parametrize(
    ("ratio", "fault", "status"),
    [
        (0.5, "pass", "inconclusive"),
        (0.5, "y[1] = -y[1]", "fail"),
        (0.5, "y[0] = y[0][1:]", "fail"),
        (0, "pass", "pass"),
        (0, "y[0] = -y[0]", "fail"),
    ],
)
def test_only_the_values_of_random_outputs_go_unjudged(assay, ratio, fault, status):
    x = np.ones(64, np.float32)
    write_test(assay.folder, DROPOUT, ([x, np.float32(ratio), np.bool_(True)], [x, -x]))
    assay("check", ".", evaluator(assay, fault), status={"pass": 0, "fail": 1, "inconclusive": 3}[status])
    assert statuses(assay) == [status]


def test_a_stored_output_may_take_the_other_side_of_a_convention(assay):
    nan = np.float32([np.nan, 1])
    write_test(assay.folder / "a", "g (float[2] x) => (float[2] y) { y = Relu(x) }", ([nan], [nan]))
    write_test(assay.folder / "b", "g (float[2] x) => (float[2] y) { y = Relu(x) }", ([nan], [np.float32([0, 1])]))
    assay("check", "a", "b", "--backend=reference")
    assert verdicts(assay) == [("pass", "")] * 2
