"""`assay run`, against NumPy and ONNX's own readers."""

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import numpy_helper

MODEL = """
<ir_version: 8, opset_import: ["" : 17]>
g (float[batch, 3] x, float[3, 2] w) => (float[batch, 2] y) <float[2] b = {1, -1}> {
  product = Gemm(x, w)
  shifted = Add(product, b)
  y = Relu(shifted)
}
"""
X = np.asfortranarray(np.arange(-6, 6, dtype=np.float32).reshape(4, 3))
W = np.array([[1, 2], [0, -1], [3, 0.5]], dtype=np.float32)
Y = np.maximum(X @ W + [1, -1], 0)


@pytest.fixture(autouse=True)
def files(assay):
    model = onnx.parser.parse_model(MODEL)
    for node, name in zip(model.graph.node, ["dense", "bias", 'a "relu"'], strict=True):
        node.name = name
    onnx.save(model, assay.folder / "m.onnx")
    np.save(assay.folder / "x.npy", X)
    onnx.save_tensor(numpy_helper.from_array(W), assay.folder / "w.pb")


@pytest.mark.parametrize("backend", ["reference", "onednn", "opencl", "onednn+opencl,layout=nhwc"])
def test_writes_outputs_in_both_formats(assay, backend):
    assay("run", "m.onnx", "--backend", backend, "--input", "x.npy", "--input", "w.pb", "--format", "npy", "--out", "o")
    np.testing.assert_array_equal(np.load(assay.folder / "o/output_0.npy"), Y)
    assay("run", "m.onnx", "--backend", backend, "--input", "w=w.pb", "--input", "x.npy", "--out", "o")
    np.testing.assert_array_equal(numpy_helper.to_array(onnx.load_tensor(assay.folder / "o/output_0.pb")), Y)


def test_draws_inputs_from_the_seed_within_the_given_bounds(assay):
    def output(*options):
        assay("run", "m.onnx", "--format", "npy", "--dim", "batch=5", *options)
        return np.load(assay.folder / "assay-out/run/output_0.npy").tolist()

    assert output("--seed", 1) == output("--seed", 1) != output("--seed", 2)
    assert output("--range", "x=2:2", "--range", "w=1:1") == [[7, 5]] * 5


def test_shows_the_users_layers_and_what_the_passes_made_of_them(assay):
    plain = assay("run", "m.onnx", "--dot", "--out", "o").stdout
    assert "Gemm 'dense'" in plain
    assert "(folded, fused or removed)" in plain
    assert "reference: loops" not in plain
    assert "reference: loops" in assay("run", "m.onnx", "--detailed").stdout
    assert "bias" in (assay.folder / "o/before.dot").read_text()
    assert "activation=Relu" in (assay.folder / "o/after.dot").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--input", "w.pb"], "w.pb holds f32[3,2], but the input 'x' is f32[batch,3]"),
        (["--input", "z=x.npy"], "there is no input 'z'; the inputs are x, w"),
        (["--dim", "N=2"], "no input has a dimension 'N'; the symbols are: batch"),
        (["--range", "x=3:1"], "expected NAME=LOW:HIGH"),
        (["--backend", "onnxruntime"], "only built-in backends"),
    ],
)
def test_a_bad_choice_is_named(assay, arguments, cause):
    assert cause in assay("run", "m.onnx", *arguments, status=2).stderr
    assert not (assay.folder / "assay-out").exists()
