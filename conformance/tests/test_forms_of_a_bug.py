"""The forms of one bug are listed as one finding, and each keeps its repro. Bugs that only look alike stay apart."""

import json
import subprocess
import sys

import numpy as np
import onnx
import onnx.parser
from switched import check, tensor

# ONNX Runtime, run on a model that the faults have changed.
BACKEND = """
import os, types, numpy as np
import onnxruntime

BUGS = os.environ["BUGS"].split()

def prepare(model, device):
    [node] = model.graph.node
    attributes = {attribute.name: attribute for attribute in node.attribute}
    words = attributes["activations"].strings if "activations" in attributes else []
    is_broken = any(word.decode() in BUGS for word in words)
    for name in set(attributes).intersection(BUGS):
        node.attribute.remove(attributes[name])
    session = onnxruntime.InferenceSession(model.SerializeToString())
    names = [value.name for value in model.graph.input]

    def run(arrays):
        feeds = dict(zip(names, arrays))
        [y] = session.run(None, feeds)
        if node.op_type == "QuantizeLinear":
            is_large = abs(feeds["x"] / arrays[1]) > 255
            return [np.where(is_large, 3, np.maximum(y, 1) - 1).astype(y.dtype)]
        return [np.asarray(y + 50 * is_broken, y.dtype)]

    return types.SimpleNamespace(run=run)
"""


def findings_of(assay, bugs, *cases):
    (assay.folder / "mine.py").write_text(BACKEND)
    for index, (graph, *inputs) in enumerate(cases):
        folder = assay.folder / f"cases/{index}"
        (folder / "test_data_set_0").mkdir(parents=True)
        onnx.save(
            onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : 21]> g {graph}'), folder / "model.onnx"
        )
        for position, value in enumerate(inputs):
            onnx.save_tensor(onnx.numpy_helper.from_array(value), folder / f"test_data_set_0/input_{position}.pb")
    check(assay, bugs, "cases", status=1, backend="mine.py")
    return assay.report()["findings"]


def reduction(op):
    return f"(float[2, 3] x) => (float y) {{ y = {op}<keepdims = 0>(x) }}", tensor(2, 3)


def with_alpha(op):
    return f"(float[6] x) => (float[6] y) {{ y = {op}<alpha = 3.0>(x) }}", tensor(6)


def test_a_family_that_ignores_one_attribute_is_one_finding_with_a_repro_for_each_operator(assay, monkeypatch):
    [finding] = findings_of(assay, "keepdims", reduction("ReduceMax"), reduction("ReduceSum"))
    assert (finding["ops"], finding["cases"]) == (["ReduceMax", "ReduceSum"], 2)
    assert {result["finding"] for result in assay.results()} == {finding["id"]}
    monkeypatch.setenv("BUGS", "keepdims")
    for form in finding["members"]:
        folder = assay.folder / "assay-out" / form["repro"]
        assert form["ops"][0] in (folder / "issue.md").read_text()
        done = subprocess.run([sys.executable, folder / "repro.py"], cwd=assay.folder, capture_output=True, text=True)
        assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "The bug is there.")

    assay("known", "known.json", "--because", "Reported")
    assert len(json.loads((assay.folder / "known.json").read_text())["known"]) == 2
    check(assay, "keepdims", "cases", "--known", "known.json", status=0, backend="mine.py")


def test_unrelated_operators_that_ignore_an_attribute_of_one_name_are_two_findings(assay):
    findings = findings_of(assay, "alpha", with_alpha("Elu"), with_alpha("LeakyRelu"))
    assert sorted(finding["ops"] for finding in findings) == [["Elu"], ["LeakyRelu"]]


def test_each_wrong_activation_is_a_finding_that_names_it(assay):
    def layer(first, second):
        graph = f"""(float[1, 1, 1] x, float[1, 3, 1] w, float[1, 3, 1] r) => (float[1, 1, 1, 1] y) {{
            y = GRU<hidden_size = 1, activations = ["{first}", "{second}"]>(x, w, r) }}"""
        return graph, tensor(1, 1, 1), tensor(1, 3, 1), tensor(1, 3, 1)

    findings = findings_of(assay, "Softsign Softplus", layer("Sigmoid", "Softsign"), layer("Softplus", "Sigmoid"))
    named = [[word for word in ("Softplus", "Softsign") if f"activations={word}" in f["trigger"]] for f in findings]
    assert ["Softplus"] in named
    assert ["Softsign"] in named


def test_a_quantized_result_that_wraps_does_not_shrink_into_one_that_is_a_step_off(assay):
    graph = "(float[1] x, float scale) => (uint8[1] y) { y = QuantizeLinear(x, scale) }"
    findings = findings_of(assay, "", (graph, np.array([900], np.float32), np.array(0.5, np.float32)))
    [wrapped] = [finding for finding in findings if not finding.get("met_while_shrinking")]
    assert "expected 255, got 3" in wrapped["detail"]
