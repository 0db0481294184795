"""With --cases, a model's own groups are shrunk in size and varied."""

import numpy as np
import onnx
import onnx.parser

# Right on the model as it is, and wrong wherever the scale has another value.
BACKEND = """
import types, onnx, onnxruntime

def prepare(model, device):
    scales = {node.input[1] for node in model.graph.node if node.op_type == "Div"}
    for constant in model.graph.initializer:
        if constant.name in scales and not constant.dims and constant.data_type == 1:
            constant.CopyFrom(onnx.helper.make_tensor(constant.name, 1, [], [8]))
    session = onnxruntime.InferenceSession(model.SerializeToString())
    names = [value.name for value in session.get_inputs()]
    return types.SimpleNamespace(run=lambda inputs: session.run(None, dict(zip(names, inputs))))
"""
MODEL = """<ir_version: 10, opset_import: ["": 21]> g (float[1, 20, 384] x) => (float[1, 20, 12, 32] y) {
  heads = Constant<value = int64[4] {0, 0, 12, 32}>()
  scale = Constant<value = float {8}>()
  projected = MatMul(x, w)
  split = Reshape(projected, heads)
  y = Div(split, scale)
}"""


def test_a_rewrite_that_holds_only_for_the_models_own_constant_is_found(assay):
    model = onnx.parser.parse_model(MODEL)
    weights = np.random.default_rng(0).standard_normal((384, 384), np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(model, assay.folder / "model.onnx")
    (assay.folder / "fusing.py").write_text(BACKEND)

    assay("check", "model.onnx", "--backend", "python:fusing.py")
    assert "variation" not in {row["suite"] for row in assay.results()}
    printed = assay("check", "model.onnx", "--backend", "python:fusing.py", "--cases", 30, status=1).stdout
    assert "of 30 variations are wrong" in printed
    assert {row["suite"] for row in assay.results() if row["status"] == "fail"} == {"variation"}

    assay("export", "corpus", "model.onnx", "--cases", 1)
    miniature = onnx.load(assay.folder / "corpus/test_model_onnx_0/model.onnx")
    assert [node.op_type for node in miniature.graph.node] == ["MatMul", "Reshape", "Div"]
    assert max(np.prod(constant.dims) for constant in miniature.graph.initializer) <= 64 * 64
