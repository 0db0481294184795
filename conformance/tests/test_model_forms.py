"""Models as users bring them: old opsets, external data, symbolic shapes; and as runtimes get them, by opset=."""

import shutil

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx.helper import make_node

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def write_case(folder, nodes, opset, sets, shape=None, **constants):
    """`sets` are pairs of the input x and the stored output y."""
    x, y = sets[0]
    values = [
        [helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), dims)]
        for name, array, dims in (("x", x, shape or x.shape), ("y", y, None))
    ]
    initializers = [numpy_helper.from_array(np.array(array), name) for name, array in constants.items()]
    graph = helper.make_graph(nodes, "g", *values, initializers)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)
    for number, pair in enumerate(sets):
        data = folder / f"test_data_set_{number}"
        data.mkdir(parents=True)
        for name, array in zip(("input_0.pb", "output_0.pb"), pair, strict=True):
            onnx.save_tensor(numpy_helper.from_array(array), data / name)
    onnx.save_model(model, folder / "model.onnx")
    return model


def result_of(assay, backend="reference", status=0):
    assay("check", ".", "--backend", backend, status=status)
    (result,) = assay.results()
    return result


def refusal_of(assay, backend="reference"):
    result = result_of(assay, backend, status=3)
    assert result["status"] == "unsupported"
    return result["reason"]


def complaint_about(assay, folder=".", backend="reference"):
    return assay("check", folder, "--backend", backend, status=2).stderr


def node(op, *more_inputs, outputs=("y",), **attributes):
    return make_node(op, ["x", *more_inputs], outputs, **attributes)


@pytest.mark.parametrize(
    ("opset", "old", "x", "y"),
    [
        (1, node("Concat", "x"), X, np.concatenate([X, X], 1)),
        (1, node("Reshape", shape=[4, -1], consumed_inputs=[0]), X, X.reshape(4, 6)),
        (1, node("Split", outputs=["rest", "y"], axis=2, split=[1, 3]), X, X[..., 1:]),
        (1, node("Slice", starts=[1], ends=[9], axes=[1]), X, X[:, 1:]),
        (1, node("Pad", paddings=[0, 1, 0, 0, 0, 2], mode="edge"), X, np.pad(X, [(0, 0), (1, 0), (0, 2)], "edge")),
        (2, node("Pad", pads=[1, 0], value=1.5), np.float64([7]), np.float64([1.5, 7])),
        (6, node("Gemm", "x", "x", broadcast=1), np.float32([[3]]), np.float32([[12]])),
        (6, node("Dropout", is_test=1, ratio=0.3), X, X),
        (7, node("Dropout", outputs=["y", "unread"], ratio=0.3), X, X),
        (9, node("Scatter", "x", "x"), np.int64([2, 0, 1]), np.int64([0, 1, 2])),
        (11, node("Unsqueeze", axes=[-1]), X, X[..., None]),
        (27, node("Range", "nine", "x", stash_type=1), np.array(2, np.float16), np.float16([2, 4, 6, 8])),
    ],
    ids=lambda part: getattr(part, "op_type", ""),
)
def test_forms_of_other_opsets(assay, tmp_path, opset, old, x, y):
    write_case(tmp_path, [old], opset, [(x, y)], nine=np.float16(9))
    assert result_of(assay)["status"] == "pass"


@pytest.mark.parametrize(
    ("opset", "nodes", "reason"),
    [
        (6, [node("Dropout")], "training"),
        (13, [node("Dropout", "", "yes")], "training"),
        (7, [node("Dropout", outputs=["unread", "y"])], "output 1 of Dropout"),
        (13, [node("SequenceConstruct", outputs=["s"]), make_node("ConcatFromSequence", ["s"], ["y"], axis=0)], "sequ"),
        (13, [make_node("Constant", [], ["s"], value_string="a"), node("Identity")], "strings"),
        (8, [make_node("Scan", ["", "x"], ["y"], body=helper.make_graph([], "body", [], []))], "from opset 9"),
    ],
)
def test_what_is_unsupported_says_why(assay, tmp_path, opset, nodes, reason):
    write_case(tmp_path, nodes, opset, [(X, X)], yes=True)
    assert reason in refusal_of(assay)


def test_shape_arithmetic_follows_symbolic_dimensions(assay, tmp_path):
    nodes = [
        make_node("Relu", ["x"], ["r"]),
        make_node("Shape", ["r"], ["shape"]),
        make_node("Gather", ["shape", "one"], ["steps"]),
        make_node("Range", ["zero", "steps", "one"], ["positions"]),
        make_node("Gather", ["table", "positions"], ["embedded"]),
        make_node("Expand", ["embedded", "shape"], ["spread"]),
        make_node("Add", ["r", "spread"], ["sum"]),
        make_node("Unsqueeze", ["steps", "first"], ["last_extent"]),
        make_node("Concat", ["open", "last_extent"], ["target"], axis=0),
        make_node("Reshape", ["sum", "target"], ["y"]),
    ]
    table = X.reshape(6, 4)
    sets = [(x, (x + table[: x.shape[1]]).reshape(-1, x.shape[1])) for x in (X, X.reshape(3, 2, 4))]
    write_case(tmp_path, nodes, 14, sets, ["batch", "steps", 4], table=table, zero=0, one=1, first=[0], open=[-1])
    assay("check", ".")
    assert {result["status"] for result in assay.results()} == {"pass"}


def test_an_index_outside_its_axis_names_the_rule(assay, tmp_path):
    write_case(tmp_path, [make_node("Gather", ["table", "x"], ["y"])], 21, [(np.int64([-3]), X[:1])], table=X)
    assert "the index -3 is outside an axis of 2 [gather.index_range]" in complaint_about(assay)


def write_external(folder, **entries):
    """A case whose weights are bytes 8 to 104 of weights/w.bin, unless `entries` say otherwise."""
    model = write_case(folder, [node("Add", "w")], 21, [(X, 2 * X)], w=X)
    (folder / "weights").mkdir()
    (folder / "weights/w.bin").write_bytes(bytes(8) + X.tobytes())
    weights = model.graph.initializer[0]
    weights.ClearField("raw_data")
    weights.data_location = onnx.TensorProto.EXTERNAL
    for key, value in ({"location": "weights/w.bin", "offset": "8"} | entries).items():
        weights.external_data.add(key=key, value=value)
    (folder / "model.onnx").write_bytes(model.SerializeToString())


@pytest.mark.parametrize("entries", [{}, {"length": "96"}, {"location": "link"}])
def test_external_data_reaches_the_worker(assay, tmp_path, entries):
    write_external(tmp_path, **entries)
    (tmp_path / "link").symlink_to("weights/w.bin")
    assert result_of(assay, f"exec:cd / && '{assay.bin}/assay-worker' reference,name=far")["status"] == "pass"


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"location": "../case2/w.bin"}, "outside the model's folder"),
        ({"location": "weights/../../case2/w.bin"}, "outside the model's folder"),
        ({"location": "ABSOLUTE"}, "outside the model's folder"),
        ({"location": "linked_file"}, "a symbolic link"),
        ({"location": "linked_folder/w.bin"}, "a symbolic link"),
        ({"location": "weights"}, "not a regular file"),
        ({"location": "absent.bin"}, "No such file"),
        ({"location": ""}, "names no file"),
        ({"offset": "-1"}, "its offset is '-1'"),
        ({"length": "97"}, "too few"),
        ({"offset": "12"}, "holds 92 bytes"),
    ],
)
def test_bad_external_data_is_refused(assay, tmp_path, entries, cause):
    folder, beside = tmp_path / "case", tmp_path / "case2"
    write_external(folder, **{key: value.replace("ABSOLUTE", f"{beside}/w.bin") for key, value in entries.items()})
    shutil.copytree(folder / "weights", beside)
    (folder / "linked_file").symlink_to(beside / "w.bin")
    (folder / "linked_folder").symlink_to(beside)
    complaint = complaint_about(assay, folder)
    assert "model.onnx: tensor 'w'" in complaint
    assert cause in complaint


# Writes down what ONNX's own checker says of each model, and runs none.
CHECKER = """
import onnx

def prepare(model, device):
    try:
        if any(node.domain or node.op_type == "SimplifiedLayerNormalization" for node in model.graph.node):
            raise NotImplementedError  # ONNX Runtime's own operators, for which ONNX has no schema.
        onnx.checker.check_model(model)
        graph = onnx.shape_inference.infer_shapes(model, check_type=True).graph
        types = {v.name: v.type.tensor_type.elem_type for v in [*graph.input, *graph.value_info, *graph.output]}
        types |= {tensor.name: tensor.data_type for tensor in graph.initializer}
        for node in graph.node:
            ports = onnx.defs.get_schema(node.op_type, model.opset_import[0].version).inputs
            for name, port in zip(node.input, ports):
                if types.get(name):
                    spelled = f"tensor({onnx.TensorProto.DataType.Name(types[name]).lower()})"
                    assert spelled in port.types, f"{node.op_type} takes no {spelled} as {port.name}"
        verdict = f"valid at {model.opset_import[0].version}"
    except NotImplementedError:
        raise
    except Exception as error:
        verdict = str(error).replace("\\n", " ")
    with open("verdicts", "a") as file:
        print(verdict, file=file)
    raise NotImplementedError
"""


@pytest.mark.parametrize("opset", [13, 17, 29])
def test_rewritten_models_are_valid_and_mean_the_same(assay, tmp_path, opset):
    (tmp_path / "checker.py").write_text(CHECKER)
    backends = ["--backend", f"python:checker.py,opset={opset}", "--backend", f"reference,opset={opset},name=own"]
    assay("check", "--suite", "layer", "--cases", 6, *backends, status=1)
    results = assay.results()
    assert set((tmp_path / "verdicts").read_text().splitlines()) == {f"valid at {opset}"}
    others = [result for result in results if result["backend"] == "own" and result["status"] != "pass"]
    assert all(result["status"] == "inconclusive" or "needs opset" in result["reason"] for result in others), others
    assert len(others) < len(results) / 6


def test_an_opset_that_cannot_express_a_case_says_why(assay, tmp_path):
    write_case(tmp_path, [node("Pad", "pads", mode="wrap")], 21, [(X, X)], pads=[0] * 6)
    assert "Pad with mode=wrap needs opset 19" in refusal_of(assay, "reference,opset=18")
    assert result_of(assay, f"exec:'{assay.bin}/assay-worker' reference,opset=19,name=far")["status"] == "pass"
    assert "from 13 to 29" in complaint_about(assay, backend="reference,opset=12")


def test_golden_cases_move_with_the_program_and_one_bit_fails_them(assay, tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("assay", "assay-worker"):
        shutil.copy(assay.bin / name, tmp_path / "bin")
    case = tmp_path / "share/assay/golden/LSTM/ragged"
    shutil.copytree(assay.bin.parent / case.relative_to(tmp_path), case)
    shutil.copy(assay.bin.parent / "share/assay/known.json", tmp_path / "share/assay")
    assay.bin = tmp_path / "bin"

    def verdicts(status):
        assay("check", "--suite", "golden", "--backend", "reference", status=status)
        return [(result["case"], result["status"], result["reason"]) for result in assay.results()]

    assert verdicts(0) == [("golden/LSTM/ragged", "pass", "")]
    stored = onnx.load_tensor(case / "test_data_set_0/output_0.pb")
    stored.raw_data = bytes([stored.raw_data[0] ^ 1]) + stored.raw_data[1:]
    onnx.save_tensor(stored, case / "test_data_set_0/output_0.pb")
    assert verdicts(1) == [("golden/LSTM/ragged", "fail", "stored-output")]


@pytest.mark.parametrize("mark", ["?", "-1", "None"])
def test_a_mark_for_any_extent_ties_no_axis_to_another(assay, mark):
    write_case(assay.folder / "case", [make_node("Neg", ["x"], ["y"])], 21, [(X, -X)], shape=[mark, mark, mark])
    assay("check", "case/model.onnx", "--backend", "reference")
    assay("check", "case/model.onnx", "--backend", "reference", "--dim", "x[1]=5", "--dim", "x[2]=7")
