"""What a form means at each opset, and that no model which ONNX allows is called bad input."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

BF16 = helper.tensor_dtype_to_np_dtype(TensorProto.BFLOAT16)
NOT_JUDGED = 3
f32 = np.float32
CUBE = np.arange(12, dtype=f32).reshape(2, 3, 2)
ROW = f32([[[1, 5, 2, 4]]])


def write_layer(folder, opset, op, inputs, y, mark=None, **attributes):
    """One node with stored inputs and output. `y` may be only a shape, of an f32 output that is not stored."""
    is_stored = isinstance(y, np.ndarray)
    names = [f"x{i}" for i in range(len(inputs))]

    def declared(name, array):
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)

    output = declared("y", y) if is_stored else helper.make_tensor_value_info("y", TensorProto.FLOAT, y)
    node = helper.make_node(op, names, ["y"], **attributes)
    graph = helper.make_graph([node], "g", list(map(declared, names, inputs)), [output])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
    if mark:
        helper.set_model_props(model, {"ai.assay.invalid.rule": mark})
    data = folder / "test_data_set_0"
    data.mkdir(parents=True)
    for i, array in enumerate(inputs):
        onnx.save_tensor(numpy_helper.from_array(array), data / f"input_{i}.pb")
    if is_stored:
        onnx.save_tensor(numpy_helper.from_array(y), data / "output_0.pb")
    onnx.save_model(model, folder / "model.onnx")
    return model


def result_of(assay, folder=".", backend="reference", status=0):
    assay("check", folder, "--backend", backend, status=status)
    (result,) = assay.results()
    return result


def refusal_of(assay, backend="reference"):
    result = result_of(assay, backend=backend, status=NOT_JUDGED)
    assert result["status"] == "unsupported"
    return result["reason"]


# The first opset that has the form, the rule that it breaks before, and the layer.
NEW_FORMS = {
    "signed-shift": (
        28,
        "bit_shift.input_type",
        ("BitShift", [np.int8([-8, -8, 64, -1, 5]), np.int8([1, 8, 1, -1, 100])], np.int8([-4, -1, 32, -1, 0])),
        {"direction": "RIGHT"},
    ),
    "shift-past-the-sign": (
        28,
        "bit_shift.input_type",
        ("BitShift", [np.int8([64, 65, -1, 1]), np.int8([1, 2, 8, -1])], np.int8([-128, 4, 0, 0])),
        {"direction": "LEFT"},
    ),
    "floored-mod": (
        28,
        "mod.float_needs_fmod",
        ("Mod", [f32([-5.5, 5.5, 5.5, 3]), f32([2, -2, 2, -np.inf])], f32([0.5, -0.5, 1.5, -np.inf])),
        {},
    ),
    "space-to-depth-crd": (
        28,
        "space_to_depth.attribute",
        ("SpaceToDepth", [np.arange(8, dtype=f32).reshape(1, 2, 2, 2)], np.arange(8, dtype=f32).reshape(1, 8, 1, 1)),
        {"blocksize": 2, "mode": "CRD"},
    ),
    "celu-f64": (28, "celu.input_type", ("Celu", [np.float64([-1, 2])], np.float64([np.expm1(-1), 2])), {}),
    "one-hot-bf16": (
        28,
        "one_hot.input_type",
        ("OneHot", [np.int64([1]), np.int64([2]), np.array([3, 7], BF16)], np.array([[3, 7]], BF16)),
        {},
    ),
    "gemm-vector": (
        29,
        "gemm.rank",
        ("Gemm", [f32([1, 2]), f32([[1, 2, 3], [4, 5, 6]]), f32([1, 0, -1])], f32([10, 12, 14])),
        {"transA": 1},
    ),
    "gemm-batch": (
        29,
        "gemm.rank",
        ("Gemm", [CUBE, CUBE[0], CUBE[:, :1]], CUBE.transpose(0, 2, 1) @ CUBE[0] + CUBE[:, :1]),
        {"transA": 1},
    ),
    "mean-rounds-down": (
        29,
        "scatter_elements.attribute",
        (
            "ScatterElements",
            [np.int8([-1, 127, 9]), np.int64([0, 1, 1]), np.int8([-2, 127, 126])],
            np.int8([-2, 126, 9]),
        ),
        {"reduction": "mean"},
    ),
    "gather-i32": (29, "gather_nd.input_type", ("GatherND", [CUBE, np.int32([[1, -1]])], CUBE[1, -1:]), {}),
    "empty-tuples": (
        29,
        "scatter_nd.tuple_length",
        ("ScatterND", [f32([1, 2]), np.zeros((2, 0), np.int64), f32([[10, 20], [100, 200]])], f32([111, 222])),
        {"reduction": "add"},
    ),
}


@pytest.mark.parametrize("name", NEW_FORMS)
def test_a_new_form_is_computed_from_its_opset_on(assay, tmp_path, name):
    opset, _, layer, attributes = NEW_FORMS[name]
    onnx.checker.check_model(write_layer(tmp_path, opset, *layer, **attributes), full_check=True)
    assert result_of(assay)["status"] == "pass"
    assert result_of(assay, backend="reference,opset=29")["status"] == "pass"
    assert f"needs opset {opset}" in refusal_of(assay, f"reference,opset={opset - 1}")


@pytest.mark.parametrize("name", NEW_FORMS)
def test_a_new_form_breaks_a_rule_before_its_opset(assay, tmp_path, name):
    opset, rule, layer, attributes = NEW_FORMS[name]
    write_layer(tmp_path, opset - 1, *layer, mark=rule, **attributes)
    result = result_of(assay)
    assert (result["status"], result["variant"]) == ("pass", rule)


def test_a_low_bit_type_before_its_opset_is_bad_input(assay, tmp_path):
    f6 = helper.tensor_dtype_to_np_dtype(TensorProto.FLOAT6E2M3)
    write_layer(tmp_path, 25, "Cast", [np.array([1, 2], f6)], f32([1, 2]), to=TensorProto.FLOAT)
    assert "needs opset 28" in assay("check", ".", status=2).stderr


def test_opset_28_takes_the_integers_from_the_logarithmic_reductions(assay, tmp_path):
    write_layer(tmp_path / "new", 28, "ReduceLogSum", [np.int32([1, 2])], np.int32([1]))
    assert "[reduce_log_sum.input_type]" in assay("check", "new", status=2).stderr


BACKEND = """
import numpy as np

class Prepared:
    def run(self, inputs):
        with np.errstate(all="ignore"):
            return [{}]

def prepare(model, device="CPU"):
    return Prepared()
"""


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "result", "open_at", "decided_at"),
    [
        (
            "BitShift",
            [np.uint8([1]), np.uint8([1] * 199 + [9])],
            {"direction": "LEFT"},
            "inputs[0] << inputs[1] % 8",
            27,
            28,
        ),
        (
            "Gemm",
            [f32([[1]]), np.ones((1, 200), f32), f32([1] * 199 + [np.inf])],
            {"beta": 0.0},
            "inputs[0] @ inputs[1] + 0 * inputs[2]",
            28,
            29,
        ),
    ],
)
def test_a_new_opset_decides_what_was_open(assay, tmp_path, op, inputs, attributes, result, open_at, decided_at):
    (tmp_path / "backend.py").write_text(BACKEND.format(result))
    y = np.uint8([2] * 199 + [0]) if op == "BitShift" else inputs[1]
    for opset, status, verdict in ((open_at, 0, "pass"), (decided_at, 1, "fail")):
        write_layer(tmp_path / str(opset), opset, op, inputs, y, **attributes)
        assert result_of(assay, opset, "python:backend.py", status)["status"] == verdict


@pytest.mark.parametrize(("op", "naive"), [("Log1p", "np.log(1 + inputs[0])"), ("Expm1", "np.exp(inputs[0]) - 1")])
def test_small_results_of_log1p_and_expm1_must_survive(assay, tmp_path, op, naive):
    x = f32([1e-8, -1e-4, 0.5, 3])
    write_layer(tmp_path / "case", 29, op, [x], getattr(np, op.lower())(x))
    (tmp_path / "naive.py").write_text(BACKEND.format(naive))
    assert result_of(assay, "case")["status"] == "pass"
    assert result_of(assay, "case", "python:naive.py", status=1)["reason"] == "value"


VALID_FORMS = {
    "crop-past-the-start": (21, ("Pad", [f32([1, 2, 3]), np.int64([-4, 2]), np.array(-1, f32)], f32([-1])), {}),
    "crop-past-the-end": (21, ("Pad", [f32([1, 2, 3]), np.int64([4, -5])], f32([0, 0])), {}),
    "scale-of-another-type": (
        23,
        ("RMSNormalization", [np.float16([2, -2]), f32([3, 5])], f32([3, -5])),
        {"epsilon": 0.0},
    ),
    "transposed-by-2": (13, ("Gemm", [f32([[1], [2]]), f32([[3], [4]])], f32([[11]])), {"transA": 2}),
    "tool-attribute": (13, ("Neg", [ROW], -ROW), {"__note": "mine"}),
    "softmax-past-the-last-axis": (1, ("Softmax", [f32([1, 2])], f32([1, 1])), {}),
    "overhanging-window": (
        17,
        ("MaxPool", [ROW], f32([[[5]]])),
        {"kernel_shape": [5], "strides": [2], "ceil_mode": 1},
    ),
}


@pytest.mark.parametrize("name", VALID_FORMS)
def test_a_rare_valid_form_is_computed(assay, tmp_path, name):
    opset, layer, attributes = VALID_FORMS[name]
    onnx.checker.check_model(write_layer(tmp_path, opset, *layer, **attributes))
    assert result_of(assay)["status"] == "pass"


def test_a_stored_case_of_a_rule_that_was_too_strict_is_judged_as_valid(assay, tmp_path):
    opset, layer, attributes = VALID_FORMS["scale-of-another-type"]
    write_layer(tmp_path, opset, *layer, mark="rms_normalization.input_type", **attributes)
    assert result_of(assay)["status"] == "pass"


@pytest.mark.parametrize("op", ["MaxPool", "AveragePool", "LpPool"])
def test_a_last_window_behind_the_input_counts_only_before_opset_22(assay, tmp_path, op):
    x = np.arange(400, dtype=f32).reshape(1, 1, 400)
    window = {"kernel_shape": [1], "strides": [2], "ceil_mode": 1}
    onnx.checker.check_model(write_layer(tmp_path / "text", 19, op, [x], [1, 1, 201], **window), full_check=True)
    assert result_of(assay, "text")["status"] == "pass"
    assert "which opset 22 leaves out" in result_of(assay, "text", "reference,opset=22", NOT_JUDGED)["reason"]

    write_layer(tmp_path / "practice", 19, op, [x], x[..., ::2], **window)
    assert result_of(assay, "practice")["status"] == "pass"
    write_layer(tmp_path / "new", 22, op, [x], [1, 1, 201], **window)
    assert "declared_output]" in assay("check", "new", status=2).stderr


def test_the_layers_after_a_kept_window_get_its_shape(assay, tmp_path):
    x = np.arange(400, dtype=f32).reshape(1, 1, 400)
    model = write_layer(tmp_path, 19, "MaxPool", [x], [1, 1, 201], kernel_shape=[1], strides=[2], ceil_mode=1)
    model.graph.node[0].output[0] = "pooled"
    model.graph.node.append(helper.make_node("Add", ["pooled", "ones"], ["y"]))
    model.graph.initializer.append(numpy_helper.from_array(np.ones(201, f32), "ones"))
    onnx.save_model(model, tmp_path / "model.onnx")
    assay("check", "model.onnx", "--backend", "reference")
    assert {result["status"] for result in assay.results()} == {"pass"}


@pytest.mark.parametrize(
    ("opset", "op", "inputs", "attributes", "cause"),
    [
        (21, "ReduceSum", [ROW, np.int64([2, -1])], {}, "reduce_sum.axes_distinct"),
        (21, "Slice", [ROW, np.int64([0, 0]), np.int64([1, 1]), np.int64([2, 2])], {}, "slice.axes_distinct"),
        (21, "Conv", [ROW, np.ones((1, 1, 5), f32)], {}, "conv.window_fits"),
        (21, "MaxPool", [ROW], {"kernel_shape": [1], "pads": [1, 1]}, "max_pool.window_reads_input"),
        (21, "GlobalMaxPool", [ROW[0]], {}, "no spatial axis"),
        (21, "QuantizeLinear", [CUBE, np.array(1, f32)], {"block_size": 2}, "is not blocked"),
        (9, "Erf", [np.int32([1])], {}, "how Erf rounds to i32"),
        (21, "Cast", [ROW], {"to": TensorProto.COMPLEX64}, "COMPLEX64"),
    ],
)
def test_what_onnx_leaves_open_is_declined_and_no_bad_input(assay, tmp_path, opset, op, inputs, attributes, cause):
    write_layer(tmp_path, opset, op, inputs, None, **attributes)
    assert cause in refusal_of(assay)


def test_a_backend_is_not_blamed_for_a_file_that_breaks_an_open_rule(assay, tmp_path):
    write_layer(tmp_path / "case", 21, "ReverseSequence", [CUBE, np.int64([1, 1, 9])], CUBE)
    (tmp_path / "same.py").write_text(BACKEND.format("inputs[0]"))
    (tmp_path / "other.py").write_text(BACKEND.format("-inputs[0]"))
    assert result_of(assay, "case", "python:same.py")["status"] == "pass"
    for backend in ("python:other.py", "reference"):
        result = result_of(assay, "case", backend, NOT_JUDGED)
        assert result["status"] == "inconclusive"
        assert "a length outside the sequence" in result["reason"]


def test_the_other_layers_of_such_a_model_are_judged(assay, tmp_path):
    model = write_layer(tmp_path, 21, "ReduceSum", [ROW, np.int64([2, -1])], [1, 1, 1])
    model.graph.node.insert(0, helper.make_node("Neg", ["x0"], ["negated"]))
    model.graph.node[1].input[0] = "negated"
    onnx.save_model(model, tmp_path / "model.onnx")
    assay("check", "model.onnx", "--backend", "reference", status=NOT_JUDGED)
    assert [result["status"] for result in assay.results()] == ["pass", "unsupported", "unsupported"]
