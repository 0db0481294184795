"""A finding names the switches that cure it, keeps its bug while it shrinks, and joins only what is one cause."""

import math
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from switched import check, tensor, write_case

HEADER = '<ir_version: 10, opset_import: ["" : 21]>'
FUSING_BACKEND = """
import os, types, numpy as np

assay_switches = ["fuse_sum", "fuse_neg", "retry_neg", "threads"]
BUGS = os.environ["BUGS"].split()
KERNELS = {"Neg": np.negative, "Abs": np.abs, "Relu": lambda x: np.maximum(x, 0), "Add": np.add, "Sign": np.sign,
           "Sub": np.subtract}

def prepare(model, device, switches_off=()):
    graph = model.graph
    assert all(node.op_type in KERNELS for node in graph.node) and not graph.initializer
    made_by = {node.output[0]: node.op_type for node in graph.node}

    def is_wrong(node):
        sources = [made_by.get(name) for name in node.input]
        if node.op_type in ("Add", "Sub") and "fuse_sum" not in switches_off:
            return ("first" in BUGS and sources[0] == "Sign") or ("second" in BUGS and sources[1] == "Sign")
        # The second pass takes over where the first is off.
        is_fused = not {"fuse_neg", "retry_neg"} <= set(switches_off)
        return "neg" in BUGS and node.op_type == "Neg" and sources[0] is not None and is_fused

    def run(arrays):
        values = dict(zip([value.name for value in graph.input], arrays))
        for node in graph.node:
            result = KERNELS[node.op_type](*(values[name] for name in node.input))
            if "race" in BUGS and node.op_type == "Abs" and "threads" not in switches_off:
                result = result + 9 + np.random.rand()
            values[node.output[0]] = np.array(result + 50 * is_wrong(node), result.dtype)
        return [values[value.name] for value in graph.output]

    return types.SimpleNamespace(run=run)
"""


def findings_of_fusing(assay, bugs, *bodies):
    (assay.folder / "fusing.py").write_text(FUSING_BACKEND)
    for index, body in enumerate(bodies):
        write_case(assay.folder / f"cases/{index}", tensor(6), body=body)
    printed = check(assay, bugs, "cases", status=1, backend="fusing.py").stdout
    return assay.report()["findings"], printed


def test_one_rewrite_after_any_node_is_one_finding_that_names_both_its_switches(assay):
    [finding], printed = findings_of_fusing(assay, "neg", "a = Relu(x)  y = Neg(a)", "a = Sign(x)  y = Neg(a)")
    assert (finding["switches"], finding["cases"]) == (["fuse_neg", "retry_neg"], 2)
    assert "passes without fuse_neg and retry_neg" in printed


def test_an_order_of_operands_that_does_not_matter_gives_no_second_finding(assay):
    findings, _ = findings_of_fusing(assay, "first second", "a = Sign(x)  y = Add(a, x)", "a = Sign(x)  y = Add(x, a)")
    assert [finding["switches"] for finding in findings] == [["fuse_sum"]]


def test_a_repro_keeps_an_order_of_operands_that_matters(assay):
    [finding], _ = findings_of_fusing(assay, "first second", "a = Sign(x)  y = Sub(x, a)")
    assert finding["conditions"][0]["links"] == ["Sign>Sub.B"]


def test_one_oversight_of_a_pass_is_one_finding_in_every_spelling_of_its_idiom(assay):
    assay("check", "--backend", "onnxruntime", "--suite", "pattern", "--op", "Sqrt", "--cases", 120, status=1)
    listed = assay.report()["findings"]
    fused = [
        finding for finding in listed if finding["switches"][-1:] in (["LayerNormFusionL1"], ["LayerNormFusionL2"])
    ]

    def details_of(finding):
        return {
            detail for form in finding.get("members", [finding]) for detail in form["conditions"][0].get("details", [])
        }

    [swapped] = [finding for finding in fused if "order Pow" in details_of(finding)]
    assert details_of(swapped) == {"order Pow"}
    assert len({tuple(form["ops"]) for form in swapped["members"]}) > 1
    [exponent] = [finding for finding in fused if "value Pow.B" in details_of(finding)]
    assert "the outputs are those of the same model where Pow.B is 2" in exponent["notes"]
    # A node that the idiom has twice does not keep the shrinker from the sizes.
    assert max(math.prod(form["differences"][0]["shape"]) for form in exponent.get("members", [exponent])) <= 4


QUANTIZED_BACKEND = """
import types, numpy as np, onnxruntime

assay_switches = ["fuse"]

def prepare(model, device, switches_off=()):
    session = onnxruntime.InferenceSession(model.SerializeToString())
    is_fused = len(model.graph.node) > 1 and "fuse" not in switches_off

    def run(arrays):
        [y] = session.run(None, {value.name: array for value, array in zip(model.graph.input, arrays)})
        return [y + np.float32(50 * (is_fused and (arrays[0].dtype == np.int8 or y.size == 1)))]

    return types.SimpleNamespace(run=run)
"""


def test_a_bug_in_signed_codes_does_not_shrink_into_one_that_unsigned_codes_have_too(assay):
    (assay.folder / "quantized.py").write_text(QUANTIZED_BACKEND)
    for size in (1, 6):
        (assay.folder / f"cases/{size}").mkdir(parents=True)
        graph = f"""g (int8[{size}] x) => (float[{size}] y) <float scale = {{0.5}}> {{
            real = DequantizeLinear(x, scale)  y = Neg(real) }}"""
        onnx.save(onnx.parser.parse_model(HEADER + graph), assay.folder / f"cases/{size}/model.onnx")
    check(assay, "", "cases", status=1, backend="quantized.py")
    findings = [finding for finding in assay.report()["findings"] if not finding.get("met_while_shrinking")]
    assert sorted("every i8 is a u8" in finding["passes_if"] for finding in findings) == [False, True]


def test_a_race_is_one_finding_in_any_graph_and_its_entry_covers_only_that_operator(assay):
    [finding], _ = findings_of_fusing(assay, "race", "a = Abs(x)  y = Neg(a)", "a = Neg(x)  b = Abs(a)  y = Add(b, x)")
    assert (finding["ops"], finding["switches"], finding["cases"]) == (["Abs"], ["threads"], 2)
    assay("known", "known.json", "--because", "A race")
    write_case(assay.folder / "other", tensor(9), body="a = Abs(x)  y = Relu(a)")
    check(assay, "race", "other", "--known", "known.json", status=0, backend="fusing.py")
    write_case(assay.folder / "two", tensor(9), body="a = Sign(x)  b = Add(x, a)  c = Abs(x)  y = Sub(b, c)")
    check(assay, "race second", "two", "--known", "known.json", status=1, backend="fusing.py")


WRONG_SCAN_BACKEND = """
import types
from onnx.reference import ReferenceEvaluator

def prepare(model, device):
    evaluator = ReferenceEvaluator(model)
    error = 50 * any(node.op_type == "Scan" for node in model.graph.node)
    names = [value.name for value in model.graph.input]
    return types.SimpleNamespace(run=lambda arrays: [y + error for y in evaluator.run(None, dict(zip(names, arrays)))])
"""


def test_the_body_of_a_loop_is_shrunk(assay):
    (assay.folder / "scan.py").write_text(WRONG_SCAN_BACKEND)
    body = """start = ReduceMax<keepdims = 1>(x)  rows = Unsqueeze(x, one)  last, steps = Scan(start, rows) <
        num_scan_inputs = 1, body = b (float[1] state, float[1] row) => (float[1] next, float[1] step) {
            bent = Tanh(row)  mixed = Add(bent, state)  next = Mul(mixed, start)  step = Neg(next) }>
        y = Squeeze(steps, one)"""
    write_case(assay.folder / "case", tensor(6), body="one = Constant<value_ints = [1]>()  " + body)
    check(assay, "", "case", status=1, backend="scan.py")
    [finding] = assay.report()["findings"]
    assert finding["ops"] == ["Identity", "Scan"]
    onnx.checker.check_model(assay.folder / "assay-out" / finding["repro"] / "model.onnx", full_check=True)


def test_a_graph_with_two_bugs_gives_both(assay):
    findings, _ = findings_of_fusing(assay, "neg second", "a = Sign(x)  b = Add(x, a)  c = Relu(b)  y = Neg(c)")
    assert sorted(finding["switches"] for finding in findings) == [["fuse_neg", "retry_neg"], ["fuse_sum"]]
    for finding in findings:
        bug = "second" if finding["switches"] == ["fuse_sum"] else "neg"
        check(assay, bug, Path("assay-out", finding["repro"]), "--out", "again", status=1, backend="fusing.py")


def test_a_zero_of_the_wrong_sign_is_not_put_down_to_precision(assay):
    assay("check", "--backend", "onnxruntime", "--case", "layer/Where/3", "--out", "assay-out", status=1)
    assert [finding["id"] for finding in assay.report()["findings"] if finding["id"].startswith("precision")] == []


def test_a_mended_entry_is_dropped_without_accepting_a_new_finding(assay):
    layers = ["--suite", "layer", "--op", "Neg,Abs", "--dtype", "f32", "--cases", 3]
    check(assay, "always", *layers, status=1)
    assay("known", "known.json", "--because", "Later")
    check(assay, "abs", *layers, "--known", "known.json", status=1)
    printed = assay("known", "known.json").stdout
    assert "did not add abs-" in printed
    assert "lists 0 known failures" in printed


OLD_SOFTMAX_BACKEND = """
import types, numpy as np

def prepare(model, device):
    assert [node.op_type for node in model.graph.node] == ["Softmax"]
    print("\\x1b[1;31mloaded\\x1b[m")
    return types.SimpleNamespace(run=lambda x: [np.exp(x[0]) / np.exp(x[0]).sum(-1, keepdims=True)])
"""


def test_a_finding_names_an_old_opset_and_quotes_the_backend_without_its_colours(assay):
    (assay.folder / "old.py").write_text(OLD_SOFTMAX_BACKEND)
    check(assay, "", "--case", "golden/Softmax/opset11", "--out", "assay-out", status=1, backend="old.py")
    [finding] = assay.report()["findings"]
    assert "the repro is at opset 11" in finding["notes"]
    assert finding["detail"].endswith("printed:\nloaded")


def test_bad_switches_are_named(assay):
    (assay.folder / "bad.py").write_text("assay_switches = 'fuse'\ndef prepare(model, device): pass\n")
    assert "must be a list of strings" in check(assay, "", "--op", "Neg", status=2, backend="bad.py").stderr


@pytest.mark.parametrize(
    ("small", "large", "dtype"),
    [("error", "other-error", np.float64), ("always", "nan-over-2", np.float32), ("one-element", "slight", np.float32)],
)
def test_the_shrinker_keeps_its_bug_and_the_one_that_it_meets(assay, small, large, dtype):
    write_case(assay.folder / "case", tensor(40, dtype=dtype))
    check(assay, f"{large} {small}" if small == "one-element" else f"{small} {large}", "case", status=1)
    findings = {finding.get("met_while_shrinking", False): finding for finding in assay.report()["findings"]}
    assert [finding["cases"] for finding in assay.report()["findings"]] == [1, 1]
    assert assay.results()[0]["finding"] == findings[False]["id"]
    assert "[1]" not in findings[False]["smallest"]
    check(assay, large, Path("assay-out", findings[False]["repro"]), "--out", "again", status=1)
    check(assay, small, Path("assay-out", findings[True]["repro"]), "--out", "again", status=1)


HALF_BACKEND = """
import types, numpy as np

KERNELS = {"Add": np.add, "Mul": np.multiply, "Tanh": np.tanh, "Neg": np.abs,
           "Identity": lambda x: np.where(x == 0, -x, x)}

def prepare(model, device):
    (node,) = model.graph.node
    assert [value.name for value in model.graph.input] == node.input
    kernel = KERNELS[node.op_type]
    run = lambda inputs: [np.array(kernel(*(x.astype(np.float16) for x in inputs)), np.float32)]
    return types.SimpleNamespace(run=run)
"""


def test_a_lower_precision_is_one_finding_that_names_its_operators_and_hides_no_bug(assay):
    (assay.folder / "half.py").write_text(HALF_BACKEND)
    for name, body in {"z-neg": "y = Neg(x)", "tanh": "y = Tanh(x)"}.items():
        write_case(assay.folder / "cases" / name, tensor(50, step=0.1), body=body)
    write_case(assay.folder / "cases/z-zeros", tensor(50, step=1), body="y = Identity(x)")
    for op in ("Add", "Mul"):
        (assay.folder / "cases" / op).mkdir()
        graph = f"g (float[50] a, float[50] b) => (float[50] y) {{ y = {op}(a, b) }}"
        onnx.save(onnx.parser.parse_model(HEADER + graph), assay.folder / "cases" / op / "model.onnx")
    check(assay, "", "cases", status=1, backend="half.py")
    [precision] = [finding for finding in assay.report()["findings"] if finding["id"].startswith("precision-")]
    assert {"Add", "Mul", "Tanh"} <= set(precision["ops"])
    assert "add precision=f16" in precision["notes"][0]
    assert sorted(f["ops"] for f in assay.report()["findings"] if f != precision) == [["Identity"], ["Neg"]]
    assay("known", "known.json", "--because", "It computes in f16")
    check(assay, "", "cases", "--known", "known.json", status=0, backend="half.py")


ONE_PASS_BACKEND = """
import types, numpy as np

def prepare(model, device):
    (node,) = model.graph.node
    assert node.op_type == "LayerNormalization" and not node.attribute and not model.graph.initializer

    def run(arrays):
        x, scale = arrays
        mean = x.mean(-1, keepdims=True)
        inverse = 1 / np.sqrt((x * x).mean(-1, keepdims=True) - mean * mean + np.float32(1e-5))
        values = dict(zip(node.output, [(x - mean) * inverse * scale, mean, inverse]))
        return [values[value.name] for value in model.graph.output]

    return types.SimpleNamespace(run=run)
"""


def test_a_variance_in_one_pass_is_not_put_down_to_a_shorter_type(assay):
    """It too is right on inputs with 11 significant bits, whose squares are exact."""
    (assay.folder / "one_pass.py").write_text(ONE_PASS_BACKEND)
    (assay.folder / "case/test_data_set_0").mkdir(parents=True)
    graph = "g (float[2] x, float[2] s) => (float[1] inverse) { y, mean, inverse = LayerNormalization(x, s) }"
    onnx.save(onnx.parser.parse_model(HEADER + graph), assay.folder / "case/model.onnx")
    for position, values in enumerate([[0.59, 0.583], [3, 4]]):
        given = onnx.numpy_helper.from_array(np.array(values, np.float32))
        onnx.save_tensor(given, assay.folder / f"case/test_data_set_0/input_{position}.pb")
    printed = check(assay, "", "case", status=1, backend="one_pass.py").stdout
    assert "precision=" not in printed


def test_an_invalid_case_is_shrunk_and_still_breaks_its_rule(assay):
    (assay.folder / "lax.py").write_text(
        "import types\ndef prepare(model, device):\n    return types.SimpleNamespace(run=lambda inputs: inputs[:1])\n"
    )
    check(assay, "", "--op", "MatMul", "--suite", "invalid", "--cases", 1, status=1, backend="lax.py")
    [finding] = assay.report()["findings"]
    repro = assay.folder / "assay-out" / finding["repro"]
    assert all(np.prod(onnx.load_tensor(path).dims) <= 4 for path in repro.glob("*/input_*.pb"))
    rule = assay.results()[0]["variant"]
    check(assay, "", repro, "--out", "again", status=1, backend="lax.py")
    assert assay.results("again")[0]["variant"] == rule


SWITCHED_PLUGIN = r"""
#include <assay_plugin.h>
#include <string.h>

static int is_fast;
static AssayStatus prepare(const AssayGraph* graph, void** model, char* message) {
  is_fast = 1;
  *model = (void*)graph;
  const int takes_it = graph->node_count == 1 && graph->input_count == 1 && graph->inputs[0]->type == ASSAY_F32;
  return takes_it ? ASSAY_OK : ASSAY_UNSUPPORTED_OP;
}
static AssayStatus run(void* model, const AssayRun* call, char* message) {
  const AssayTensor* x = ((const AssayGraph*)model)->inputs[0];
  float* y = call->add_output(call, ASSAY_F32, x->rank, x->shape);
  for (size_t i = 0; i < x->count; ++i) y[i] = is_fast - ((const float*)call->inputs[0])[i];
  return ASSAY_OK;
}
const AssayPlugin* assay_plugin_open(const char* const* options, char* message) {
  static const AssayPlugin plugin = {ASSAY_PLUGIN_VERSION, "switched", .prepare = prepare, .run = run};
  return &plugin;
}
const char* const* assay_plugin_switches(void) {
  static const char* const names[] = {"threads", "fast_path", "cache", NULL};
  return names;
}
AssayStatus assay_plugin_prepare_without(const char* const* off, const AssayGraph* graph, void** model, char* message) {
  const AssayStatus status = prepare(graph, model, message);
  for (; *off; ++off) is_fast &= strcmp(*off, "fast_path") != 0;
  return status;
}
"""


def test_a_plug_in_offers_switches(assay):
    include = Path(__file__).parents[2] / "backends/plugin/include"
    command = [os.environ.get("CC", "cc"), "-shared", "-fPIC", f"-I{include}", "-xc", "-", "-o", "libmine.so"]
    subprocess.run(command, input=SWITCHED_PLUGIN, text=True, cwd=assay.folder, check=True)
    write_case(assay.folder / "case", tensor(6, step=1) + 10)
    assay("check", "case", "--backend", "plugin:libmine.so", status=1)
    assert [finding["switches"] for finding in assay.report()["findings"]] == [["fast_path"]]


def test_onnx_runtime_names_the_pass(assay):
    graph = "g (float[2, 2] x, float[2] v) => (float[2] y) { t = Transpose(x)  r = MatMul(t, v)  y = Neg(r) }"
    (assay.folder / "cases/a").mkdir(parents=True)
    model = onnx.parser.parse_model(HEADER + graph)
    onnx.save(model, assay.folder / "cases/a/model.onnx")
    printed = assay("check", "cases", "--backend", "onnxruntime", "--jobs", 1, status=1).stdout
    assert "passes without MatmulTransposeFusion" in printed


def test_all_that_a_lossy_switch_cures_is_one_finding_of_precision(assay):
    (assay.folder / "fusing.py").write_text(FUSING_BACKEND + 'assay_lossy_switches = ["fuse_sum"]')
    for index, body in enumerate(
        ["a = Sign(x)  y = Add(a, x)", "a = Sign(x)  b = Add(x, a)  y = Abs(b)", "a = Relu(x)  y = Neg(a)"]
    ):
        write_case(assay.folder / f"cases/{index}", tensor(6), body=body)
    check(assay, "first second neg", "cases", status=1, backend="fusing.py")
    bug, loss = assay.report()["findings"]
    assert (bug["severity"], loss["severity"], loss["switches"], loss["cases"]) == (
        "wrong",
        "precision",
        ["fuse_sum"],
        2,
    )
    assay("known", "known.json", "--because", "on purpose", "--finding", loss["id"])
    check(assay, "first second", "cases", "--known", "known.json", status=0, backend="fusing.py")
