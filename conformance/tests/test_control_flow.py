"""If, Loop and Scan: in files, in generated cases, and as the place where a model's layers are."""

import numpy as np
import onnx
import onnx.parser
import pytest

NESTED = """g (float[2] x, int64 trips) => (float[2] y, float[?, 2] steps) <int64 one = {1}, bool yes = {1}> {
  y, steps = Loop(trips, yes, x) <body = b (int64 i, bool go, float[2] v) => (bool on, float[2] w, float[2] s) {
    is_second = Equal(i, one)
    w = If(is_second) <
      then_branch = t () => (float[2] r) { r = Mul(v, x) },
      else_branch = e () => (float[2] r) { r = Add(v, x) }>
    on = Identity(go)
    s = Neg(v)
  }>
}"""

SELECTED = """g (float[1, 4] x, int64 rate) => (float[1, 4] y) <int64 usual = {16000}> {
  is_usual = Equal(rate, usual)
  y = If(is_usual) <
    then_branch = t () => (float[1, 4] p) { bent = Tanh(x)  p = Add(bent, x) },
    else_branch = e () => (float[1, 4] q) { q = Relu(x) }>
}"""


def save(assay, graph, functions=""):
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : 18, "local" : 1]>\n{graph}\n{functions}')
    onnx.save(model, assay.folder / "m.onnx")


def run(assay, *options, **inputs):
    for name, value in inputs.items():
        np.save(assay.folder / f"{name}.npy", value)
    assay("run", "m.onnx", "--out=out", "--format=npy", *options, *(f"--input={name}={name}.npy" for name in inputs))
    return [np.load(path).tolist() for path in sorted((assay.folder / "out").glob("*.npy"))]


@pytest.mark.parametrize("backend", ["reference", "onednn"])
@pytest.mark.parametrize(
    ("trips", "expected"),
    [(0, [[1, 3], []]), (3, [[3, 21], [[-1, -3], [-2, -6], [-2, -18]]])],
)
def test_a_branch_in_a_loop_reads_tensors_of_every_scope(assay, backend, trips, expected):
    save(assay, NESTED)
    assert run(assay, f"--backend={backend}", x=np.float32([1, 3]), trips=np.int64(trips)) == expected


def test_a_function_passes_its_attribute_into_a_branch_that_calls_another(assay):
    header = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'
    save(
        assay,
        "g (float[2] x, bool c) => (float[2] y) { y = local.Maybe <slope = 0.5> (x, c) }",
        f"""{header} Maybe <slope> (a, flag) => (b) {{ b = If(flag) <
          then_branch = t () => (float[2] x) {{ x = local.Leak <by: float = @slope> (a) }},
          else_branch = e () => (float[2] y) {{ y = Identity(a) }}> }}
        {header} Leak <by> (p) => (q) {{ q = LeakyRelu <alpha: float = @by> (p) }}""",
    )
    assert run(assay, x=np.float32([-4, 2]), c=np.bool_(True)) == [[-2, 2]]


def test_the_nodes_of_an_unfolded_function_have_names_of_their_own(assay):
    save(
        assay,
        "g (float[2] x) => (float[2] y) { y = local.Twice(x) }",
        '<domain: "local", opset_import: ["" : 18]> Twice (a) => (c) { b = Neg(a)  c = Neg(b) }',
    )
    assert {"Twice/Neg", "Twice/Neg_1"} <= set(assay("run", "m.onnx").stdout.split("'"))


def test_a_loop_that_never_ends_is_refused(assay):
    save(
        assay,
        """g (float[1] x) => (float[1] y) <bool yes = {1}> { y = Loop("", yes, x) <
          body = b (int64 i, bool go, float[1] v) => (bool on, float[1] w) { on = Identity(go)  w = Neg(v) }> }""",
    )
    assert "unrolls loops to at most" in assay("check", "m.onnx", "--backend=reference", status=3).stdout


def test_a_model_is_checked_inside_the_branch_that_it_takes(assay):
    save(assay, SELECTED)
    done = assay.faulty("always-wrong/Tanh", "m.onnx", status=1)
    layers = {result["op"]: result["status"] for result in assay.results() if "#" in result["case"]}
    assert layers == {"Equal": "pass", "Tanh": "fail", "Add": "pass"}
    assert "1 nodes are in branches that its inputs do not take" in done.stderr

    assay.faulty("always-wrong/Tanh", "m.onnx", "--range=rate=8000:8000")
    assert [result["op"] for result in assay.results() if "#" in result["case"]] == ["Equal", "Relu"]


def test_a_branch_that_rounding_decides_is_not_held_against_a_backend(assay):
    branches = """y = If(c) <
      then_branch = t () => (float p) { p = Neg(x) }, else_branch = e () => (float q) { q = Identity(x) }>"""
    for bound, status in [("x", 3), ("far", 1)]:
        save(
            assay,
            f"g (float x) => (float y) <float far = {{9}}> {{ a = Exp(x) b = Log(a) c = Less(b, {bound}) {branches} }}",
        )
        assay.faulty("branches-swapped/If", "m.onnx", status=status)


@pytest.mark.parametrize("fault", ["first-branch-kept/If", "no-trip-makes-one/Loop", "captured-confused/Scan"])
def test_a_fault_in_control_flow_gets_a_repro_that_replays(assay, fault):
    assay.faulty(fault, "--op", fault.split("/")[1], "--suite=layer", "--cases=30", status=1)
    repro = assay.folder / "assay-out" / assay.report()["findings"][0]["repro"]
    onnx.checker.check_model(repro / "model.onnx")
    assay.faulty(fault, repro, "--out=again", status=1)
    assay("check", repro, "--backend=reference", "--out=right")


def test_onnx_runtime_agrees_on_generated_control_flow(assay):
    assay("check", "--op=If,Loop", "--suite=layer", "--dtype=f32", "--cases=40", "--backend=onnxruntime")
    passed = [result["op"] for result in assay.results() if result["status"] == "pass"]
    assert min(passed.count("If"), passed.count("Loop")) >= 15
