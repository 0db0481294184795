"""Where an element has no one right value, the oracle accepts what a right backend may give, and nothing else."""

from math import inf, nan

import pytest

pytest.importorskip("onnx")
import given_answers

MAX = 3.4028234663852886e38
LOWEST = "-3.4028235e38"
# t is 1 give or take a rounding, so that whatever compares it with 1 is too close to call.
NEARLY_ONE = "l = Log(x)  t = Exp(l)"
ONE = "float[1] x = {1}"
MASKED = f"(float[3] x = {{1,1,2}}, float[3] m = {{0,0,{LOWEST}}}) => (float[3] y)"


def layer(op, *inputs, dtype="float", out=None):
    """One layer on inputs of one element each."""
    names = "abc"[: len(inputs)]
    declared = ", ".join(f"{dtype}[1] {name} = {{{value}}}" for name, value in zip(names, inputs, strict=True))
    return f"({declared}) => ({out or dtype}[1] y) {{ y = {op}({', '.join(names)}) }}"


def narrow(body, value, to):
    """A graph on 16-bit floats, which the text form cannot spell."""
    return f"(float[1] x = {{{value}}}) => ({['float16', 'bfloat16'][to == 16]}[1] y) {{ h = Cast<to={to}>(x) {body} }}"


# A graph, the outputs that pass, those that are right but prove little, and those that fail.
CASES = {
    "exp": (layer("Exp", 200), [inf], [], [-1, -inf, MAX, nan]),
    "exp_of_huge": (layer("Exp", "1e30"), [inf], [], [0, -inf, MAX, nan]),
    "exp_f64": (layer("Exp", 800, dtype="double"), [inf], [], [1.7976931348623157e308, -inf, nan]),
    "cosh": (layer("Cosh", -100), [inf], [], [-inf, MAX, nan]),
    "mul": (layer("Mul", "1e30", "-1e30"), [-inf], [], [inf, -MAX, 0, nan]),
    "mul_f64": (layer("Mul", "1e200", "1e200", dtype="double"), [inf], [], [1.7976931348623157e308, -inf, nan]),
    "mul_f16": (narrow("y = Mul(h, h)", 300, 10), [inf], [], [65504, -inf, nan]),
    "add_bf16": (narrow("y = Add(h, h)", "3e38", 16), [inf], [], [3.38e38, -inf, nan]),
    "div": (layer("Div", "1e30", "1e-30"), [inf], [], [-inf, MAX, nan]),
    "pow": (layer("Pow", -10, 41), [-inf], [], [inf, -MAX, nan]),
    "cast": (layer("Cast<to=10>", 65900, out="float16"), [inf], [], [65504, -inf, nan]),
    "sum_f16": (narrow("y = Sum(h, h, h)", -30000, 10), [-inf], [], [inf, -65504, nan]),
    "sum_in_some_orders": (layer("Sum", "3e38", "3e38", "-3e38"), [inf, 3e38], [], [-inf, MAX, 0, nan]),
    "sum_both_ways": (
        "(float[4] x = {2e38,2e38,-2e38,-2e38}) => (float[1] y) { y = ReduceSum(x) }",
        [],
        [inf, -inf, nan, 0],
        [1e38],
    ),
    "small_terms_overflow_first": (
        "(float[1,3] a = {-3e38,-3e38,1e38}, float[3] b = {1,1,1e38}) => (float[1] y) { y = MatMul(a, b) }",
        [],
        [inf, -inf, nan],
        [0, MAX],
    ),
    "product": ("(float[2] x = {1e30,-1e30}) => (float[1] y) { y = ReduceProd(x) }", [-inf], [], [inf, 0, nan]),
    "matmul": (
        "(float[1,2] a = {1e20,1}, float[2] b = {1e20,-1}) => (float[1] y) { y = MatMul(a, b) }",
        [inf],
        [],
        [-inf, MAX, nan],
    ),
    "after_overflow": ("(float[1] x = {200}) => (float[1] y) { e = Exp(x)  y = Tanh(e) }", [1], [], [-1, 0, inf, nan]),
    "kept_in_a_wider_type": (narrow("s = Mul(h, h)  y = Sqrt(s)", 300, 10), [inf, 300], [], [256, -inf, nan]),
    "masked_score": (
        f"{MASKED} {{ y = Add(x, m) }}",
        [[1, 1, -MAX], [1, 1, -inf]],
        [],
        [[1, 1, 2], [1, 1, -1e38], [1, 1, nan]],
    ),
    "masked_softmax": (
        f"{MASKED} {{ s = Add(x, m)  y = Softmax(s) }}",
        [[0.5, 0.5, 0]],
        [],
        [[0.5, 0.5, 1e-6], [0.5, 0.5, nan]],
    ),
    "computed_zero": (
        "(float[1] x = {-1}) => (float[1] y) { r = Relu(x)  y = Reciprocal(r) }",
        [],
        [inf, -inf],
        [0, nan],
    ),
    "close_choice": (
        f"({ONE}, float[1] a = {{5}}, float[1] b = {{9}}) => (float[1] y) {{ {NEARLY_ONE}"
        " c = Greater(t, x)  y = Where(c, a, b) }",
        [],
        [5, 9],
        [7, nan],
    ),
    "close_comparison": (
        f"({ONE}) => (float[1] y) {{ {NEARLY_ONE}  c = Less(t, x)  y = Cast<to=1>(c) }}",
        [],
        [0, 1],
        [0.5, 2, nan],
    ),
    "close_rounding": (f"({ONE}) => (float[1] y) {{ {NEARLY_ONE}  y = Floor(t) }}", [], [0, 1], [0.5, 2, nan]),
    "close_truncation": (
        f"({ONE}) => (int32[1] y) {{ {NEARLY_ONE}  i = Cast<to=6>(t)  y = Add(i, i) }}",
        [],
        [0, 2],
        [-1, 3],
    ),
    "close_index": (
        f"(float[4] x = {{1,0.5,0.25,1}}) => (int64[1] y) {{ {NEARLY_ONE}  y = ArgMax(t) }}",
        [],
        [0, 3],
        [1, 2, 4],
    ),
    "gathered_by_close_index": (
        f"(float[3] x = {{1,0.5,1}}, float[3] d = {{10,20,30}}) => (float[1] y) {{ {NEARLY_ONE}"
        " i = ArgMax(t)  y = Gather(d, i) }",
        [],
        [10, 30],
        [20, nan],
    ),
    "nearest_neighbour": (
        "(float[4] x = {10,20,30,40}) => (float[6] y) <int64[1] n = {6}>"
        '{ y = Resize<nearest_mode="floor", coordinate_transformation_mode="asymmetric">(x, "", "", n) }',
        [[10, 10, 20, 30, 30, 40]],
        [],
        [[10, 10, 20, 40, 30, 40], [10, 10, 20, nan, 30, 40]],
    ),
    "softmax_of_a_close_choice": (
        f"({ONE}, float[2] a = {{0,0}}, float[2] b = {{0,5000}}) => (float[2] y) {{ {NEARLY_ONE}"
        " c = Less(t, x)  s = Where(c, a, b)  y = Softmax(s) }",
        [],
        [[0.5, 0.5], [0, 1]],
        [[nan, nan]],
    ),
    "root_of_a_wide_square": (
        f"({ONE}) => (float[1] y) {{ {NEARLY_ONE}  d = Sub(t, x)  s = Mul(d, d)  y = Sqrt(s) }}",
        [],
        [0, 1e-7],
        [1, inf, nan],
    ),
    "softmax_of_wide_scores": (
        f"(float[2] x = {{1e12,1e12}}) => (float[2] y) {{ {NEARLY_ONE}  y = Softmax(t) }}",
        [],
        [[0.5, 0.5], [0, 1]],
        [[2, 0], [-1, 1], [nan, nan]],
    ),
}


def test_only_possible_results_pass(assay):
    cases, wanted = {}, {}
    for name, (graph, *outputs) in CASES.items():
        for status, answers in zip(("pass", "inconclusive", "fail"), outputs, strict=True):
            for index, answer in enumerate(answers):
                cases[f"{name}-{status}-{index}"] = (graph, [answer if isinstance(answer, list) else [answer]])
                wanted[f"{name}-{status}-{index}"] = status
    results = given_answers.judge(assay, cases)
    assert {name: result["status"] for name, result in results.items()} == wanted
    assert "y[0] expected inf, got -1" in results["exp-fail-0"]["detail"]
    assert "y[0] expected 0 or 3, got 1" in results["close_index-fail-0"]["detail"]


SATURATING = """
import types, numpy as np
from onnx.reference import ReferenceEvaluator
def prepare(model, device):
    def run(inputs):
        (y,) = ReferenceEvaluator(model).run(None, dict(zip([x.name for x in model.graph.input], inputs)))
        saturates = y.dtype == np.float32 and all(np.isfinite(x).all() for x in inputs)
        return [np.asarray(np.nan_to_num(y) if saturates else y)]
    return types.SimpleNamespace(run=run)
"""


def test_generated_cases_overflow(assay):
    (assay.folder / "saturating.py").write_text(SATURATING)
    ops = ["Add", "Cosh", "Exp", "MatMul", "Mul", "ReduceSum"]
    choice = ["--op", ",".join(ops), "--dtype", "f32", "--suite", "layer", "--cases", 60, "--jobs", 1]
    assay("support", "--backend", "python:saturating.py", *choice, status=1)
    caught = {r["op"] for r in assay.results() if r["status"] == "fail" and r.get("variant") == "overflow"}
    assert caught == set(ops)
