"""What is past a limit is refused at once and in little memory, and --limit moves the limit, in workers too."""

import os
import resource

import onnx
import pytest
from onnx import TensorProto, helper

GIGABYTE = 10**9
DEPTH = 100_000
TERABYTE_OF_FLOATS = [2**19, 2**19]


def value(name, shape):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def model_of(nodes, shape, **parts):
    graph = helper.make_graph(nodes, "g", [value("x", shape)], [value("y", None)], **parts)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)])


def relu(shape):
    return model_of([helper.make_node("Relu", ["x"], ["y"])], shape)


def nested_calls(depth):
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("mine", 1)]
    model = model_of([helper.make_node("F0", ["x"], ["y"], domain="mine")], [2])
    model.opset_import.append(opsets[1])
    for level in range(depth):
        op, domain = (f"F{level + 1}", "mine") if level + 1 < depth else ("Relu", "")
        body = helper.make_node(op, ["a"], ["b"], domain=domain)
        model.functions.append(helper.make_function("mine", f"F{level}", ["a"], ["b"], [body], opsets))
    return model


def terabyte_from_padding():
    pads = helper.make_tensor("pads", TensorProto.INT64, [4], [0, 0, *TERABYTE_OF_FLOATS])
    return model_of([helper.make_node("Pad", ["x", "pads"], ["y"])], [1, 1], initializer=[pads])


def terabyte_initializer():
    weights = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=TERABYTE_OF_FLOATS, raw_data=b"1234")
    return model_of([helper.make_node("Add", ["x", "w"], ["y"])], [1], initializer=[weights])


def terabyte_sparse_initializer():
    values = helper.make_tensor("w", TensorProto.FLOAT, [1], [1])
    weights = helper.make_sparse_tensor(values, helper.make_tensor("", TensorProto.INT64, [1], [0]), TERABYTE_OF_FLOATS)
    return model_of([helper.make_node("Add", ["x", "w"], ["y"])], [1], sparse_initializer=[weights])


def cycle():
    return model_of([helper.make_node("Add", ["x", "y"], ["z"]), helper.make_node("Relu", ["z"], ["y"])], [1])


def refusal_under_cap(assay, *arguments):
    """The second is one of processor time, so that a busy machine cannot fail the test."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (GIGABYTE, GIGABYTE))
        resource.setrlimit(resource.RLIMIT_CPU, (1, 1))

    return assay(*arguments, "--backend", "reference", status=2, preexec_fn=cap, timeout=60).stderr


@pytest.mark.parametrize("command", ["check", "run"])
@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (relu(TERABYTE_OF_FLOATS), "--limit elements=N"),
        (terabyte_from_padding(), "--limit elements=N"),
        (terabyte_sparse_initializer(), "--limit elements=N"),
        (terabyte_initializer(), "holds 4 bytes"),
        (cycle(), "graph.cycle"),
    ],
    ids=["input", "output", "sparse", "initializer", "cycle"],
)
def test_a_tiny_model_cannot_take_the_machine(assay, tmp_path, command, model, cause):
    assert model.ByteSize() <= 200
    onnx.save(model, tmp_path / "m.onnx")
    message = refusal_under_cap(assay, command, "m.onnx")
    assert cause in message
    assert message.count("m.onnx") == 1


@pytest.mark.parametrize(
    ("inner", "cause"),
    [
        (f'<WorkSizes dim="output" global="{"(" * DEPTH}X{")" * DEPTH}" local="1"/>', "nests deeper than"),
        ("<a>" * DEPTH + "</a>" * DEPTH, "nest deeper than"),
    ],
    ids=["expression", "elements"],
)
def test_deep_nesting_in_a_layer_file_is_refused_in_few_words(assay, tmp_path, inner, cause):
    (tmp_path / "deep.xml").write_text(
        '<CustomLayer name="A" type="MVCL" version="1"><Kernel entry="a"><Source filename="a.cl"/></Kernel>'
        f'<Parameters><Tensor arg-name="y" type="output" port-index="0"/></Parameters>{inner}</CustomLayer>'
    )
    message = refusal_under_cap(assay, "check", "deep.xml")
    assert "deep.xml:1" in message
    assert cause in message
    assert len(message) < 300


def test_nodes_are_counted_before_they_are_parsed(assay, tmp_path):
    empty_nodes = b"\x0a\x00" * 2**23  # Protobuf would need more than the cap for them.
    graph_of_16_mib = b"\x3a\x80\x80\x80\x08" + empty_nodes
    (tmp_path / "m.onnx").write_bytes(relu([1]).SerializeToString() + graph_of_16_mib)
    assert "--limit nodes=N" in refusal_under_cap(assay, "check", "m.onnx")


def test_a_huge_file_is_not_read(assay, tmp_path):
    (tmp_path / "m.onnx").touch()
    os.truncate(tmp_path / "m.onnx", 3 * 2**30)
    assert "--limit file=N" in refusal_under_cap(assay, "check", "m.onnx")


@pytest.mark.parametrize(("model", "limit"), [(relu([1] * 40), "rank=40"), (nested_calls(150), "Nesting=1k")])
def test_a_raised_limit_reaches_a_worker_that_has_no_environment(assay, tmp_path, model, limit):
    onnx.save(model, tmp_path / "m.onnx")
    check = ["check", "m.onnx", "--backend", f"exec:env -i '{assay.bin}/assay-worker' reference,name=far"]
    refused = assay(*check, status=2)
    assert f"--limit {limit.split('=')[0].lower()}=N" in refused.stderr

    assay(*check, "--limit", limit)
    assert assay.report()["summary"]["far"]["pass"] == 1


def test_a_message_past_the_limit_is_no_fault_of_the_backend(assay, tmp_path):
    onnx.save(relu([1000]), tmp_path / "m.onnx")
    assay("check", "m.onnx", "--backend", "reference", "--limit", "message=1K", status=3)
    [result] = assay.results()
    assert result["status"] == "unsupported"
    assert "--limit message=N" in result["reason"]


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("size=1", "unknown limit 'size'"),
        ("rank", "expected NAME=N"),
        ("rank=4x", "expected NAME=N"),
        ("file=99999999999G", "expected NAME=N"),
        ("rank=0", "from 1 to 1K"),
        ("nesting=1M", "from 1 to 1K"),
    ],
)
def test_a_bad_limit_is_bad_usage(assay, limit, cause):
    assert cause in assay("check", "--limit", limit, status=2).stderr
