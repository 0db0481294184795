"""Operators that are defined by an expansion: on the built-in backends, and against ONNX Runtime's own kernels."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

HEADER = '<ir_version: 10, opset_import: ["" : 24, "com.microsoft" : 1]>'
ROTATION = """(float[1,1,2,2] x, int64[1,2] at) => (float[1,1,2,2] y)
    <float[2,1] c = {1, 0}, float[2,1] s = {0, 1}> { y = RotaryEmbedding(x, c, s, at) }"""


def write_case(folder, graph, inputs, outputs=()):
    data = folder / "test_data_set_0"
    data.mkdir(parents=True)
    onnx.save(onnx.parser.parse_model(f"{HEADER} g {graph}"), folder / "model.onnx")
    for kind, arrays in (("input", inputs), ("output", outputs)):
        for i, array in enumerate(arrays):
            onnx.save_tensor(numpy_helper.from_array(array), data / f"{kind}_{i}.pb")


def test_a_built_in_backend_runs_the_parts_and_says_so(assay):
    x = np.float32([[[[1, 2], [3, 4]]]])
    write_case(assay.folder / "turn", ROTATION, [x, np.int64([[0, 1]])], [np.float32([[[[1, 2], [-4, 3]]]])])
    assay("check", "turn", "--backend", "reference", "--backend", "onednn", "--jobs", 1)
    assert [(result["status"], result["expanded"]) for result in assay.results()] == [("pass", True)] * 2


def test_an_expanded_layer_keeps_its_rules_on_values(assay):
    assay("check", "--backend", "onednn", "--op", "RotaryEmbedding", "--suite", "invalid", "--jobs", 1)
    statuses = {result["variant"]: result["status"] for result in assay.results()}
    assert statuses["rotary_embedding.position_range"] == "pass"


@pytest.mark.parametrize(
    "op",
    [
        "com.microsoft.Attention",
        "com.microsoft.RotaryEmbedding",
        "RotaryEmbedding",
        "TensorScatter",
        "EmbedLayerNormalization",
        "SkipLayerNormalization",
        "FusedMatMul",
    ],
)
def test_onnx_runtimes_own_kernel_agrees(assay, op):
    # Its own RotaryEmbedding declines, once it runs, a sequence that is longer than the table of angles.
    counted = "--fail-on=wrong,crash,edge,precision"
    assay("check", "--backend=onnxruntime", "--op", op, "--suite=layer", "--dtype=f32", "--cases=12", counted)
    assert [(result["status"], result.get("expanded")) for result in assay.results()].count(("pass", None)) >= 11


@pytest.mark.parametrize(("level", "status"), [(0, 1), (4, 0)])
def test_only_a_coarse_accuracy_level_lets_activations_be_quantized(assay, level, status):
    """The backend answers as if the second activation, under half a step of i8, were 0."""
    (assay.folder / "coarse.py").write_text(
        "import numpy as np\ndef run_model(model, inputs, **options):\n    return [np.float32([[127]])]\n"
    )
    codes = ", ".join(["153"] * 8)  # Each weight is 9 - 8.
    graph = f"""(float[1,2] a) => (float[1,1] y) <uint8[1,1,8] b = {{{codes}}}, float[1,1] s = {{1}}>
        {{ y = com.microsoft.MatMulNBits<K=2, N=1, block_size=16, accuracy_level={level}>(a, b, s) }}"""
    write_case(assay.folder / "product", graph, [np.float32([[127, 0.4]])])
    assay("check", "product", "--backend", "python:coarse.py", "--jobs", 1, status=status)
    assert assay.results()[0]["status"] == ("fail" if status else "pass")


def test_an_attention_with_one_table_of_angles_is_invalid_even_if_it_does_not_rotate(assay):
    graph = """(float[1,1,16] q, float[1,8] cos) => (float[1,1,16] y) <int32[1] last = {0}, int32 total = {1}> {
      y, keys, values = com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1>(q, q, q, , , last, total, cos)
    }"""
    write_case(assay.folder / "half", graph, [np.ones((1, 1, 16), np.float32), np.ones((1, 8), np.float32)])
    assert "sin_cache" in assay("check", "half", "--backend", "reference", status=2).stderr
