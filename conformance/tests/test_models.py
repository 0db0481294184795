"""Whole models: each layer alone, then end to end."""

import numpy as np
import onnx
import onnx.parser

HEADER = '<ir_version: 8, opset_import: ["" : 17, "vendor" : 1]>\n'


def save(assay, graph):
    model = onnx.parser.parse_model(HEADER + graph)
    for node in model.graph.node:
        node.name = node.output[0]
    onnx.save(model, assay.folder / "m.onnx")


def statuses(assay):
    return {result["case"].removeprefix("m.onnx"): result["status"] for result in assay.results()}


def test_the_first_wrong_layer_is_named_and_those_after_it_pass(assay):
    save(
        assay,
        """g (float[batch, 3] x) => (float[batch, 3] y) <float[3] w = {1, 2, 3}> {
          squared = Mul(w, w)
          scaled = Mul(x, squared)
          bent = Tanh(scaled)
          y = Add(bent, scaled)
        }""",
    )
    done = assay("check", "m.onnx", "--backend", assay.planted("always-wrong/Tanh"), "--dim", "batch=2", status=1)
    assert statuses(assay) == {"#1:scaled": "pass", "#2:bent": "fail", "#3:y": "pass", "": "fail"}
    assert "the first wrong layer is #2:bent" in done.stdout
    assert assay.report()["findings"][0]["first_case"] == "m.onnx#2:bent"


def test_unknown_operators_block_no_other_layer(assay):
    save(
        assay,
        """g (float[2, 4] x, bool flag) => (float[2, 8] y) <float[2, 8] wide> {
          same = vendor.Swish(x)
          a = Add(same, x)
          wide = vendor.Double(a)
          b = Relu(wide)
          chosen = If(flag) <
            then_branch = t () => (float[2, 8] p) { p = Neg(b) },
            else_branch = e () => (float[2, 8] q) { q = Tanh(b) }>
          y = Sigmoid(wide)
        }""",
    )
    done = assay("check", "m.onnx", "--backend", "reference", "--range=flag=1:1", status=3)
    passed = [case for case, status in statuses(assay).items() if status == "pass"]
    assert passed == ["#1:a", "#3:b", "#4:Neg", "#5:y", "#3-5"]
    # ONNX has a Swish too, and the vendor's must not count as that one.
    for refusal in ("refused vendor.Swish: #0:same", "refused Double: #2:wide"):
        assert refusal in done.stdout


def test_an_invalid_model_is_refused_before_anything_is_written(assay):
    save(assay, "g (float[2] x, float[3] z) => (float[2] y) { a = Relu(x) \n y = Add(a, z) }")
    assert "m.onnx: Add 'y'" in assay("check", "m.onnx", status=2).stderr
    assert not (assay.folder / "assay-out").exists()


def test_a_softmax_of_masked_scores_is_judged(assay):
    save(assay, "g (float[1, 3] x) => (float[1, 3] y) { y = Softmax(x) }")
    np.save(assay.folder / "x.npy", np.array([[np.finfo(np.float32).min, 0.5, 2]], np.float32))
    assay("check", "m.onnx", "--input", "x.npy")
    assert {result["status"] for result in assay.results()} == {"pass"}
    assay.faulty("last-element-off/Softmax/output", "m.onnx", "--input", "x.npy", status=1)
    assert statuses(assay) == {"": "fail"}
