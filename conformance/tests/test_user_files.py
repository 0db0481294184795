"""Files as users have them: in a model hub's cache, of the wrong kind, or with names that a terminal would obey."""

import gzip
import pickle
import re

import numpy as np
import onnx
import pytest
from stored_cases import evaluator, parse

ADD = "g (float[3] x) => (float[3] y) <float[3] w = {1, 2, 3}> { y = Add(x, w) }"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"


def save_with_data(folder, graph=ADD):
    folder.mkdir(parents=True)
    model = parse(graph)
    graphs = [model.graph, *(attribute.g for attribute in model.graph.node[0].attribute)]
    for tensor in (tensor for graph in graphs for tensor in graph.initializer):
        tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name))
    onnx.save(model, folder / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)


def move_and_link(link, target):
    """As the hub does, with a relative link."""
    real = link.parent / target
    real.parent.mkdir(parents=True, exist_ok=True)
    link.rename(real)
    link.symlink_to(target)


@pytest.mark.parametrize("shared", ["", "2", "12"])
def test_a_model_in_a_hub_cache_is_read(assay, shared):
    repository = assay.folder / "hub/models--a--b"
    save_with_data(repository / "snapshots/0/onnx")
    for name, blob in (("m.onnx", "1"), ("m.data", "2")):
        move_and_link(repository / "snapshots/0/onnx" / name, f"../../../blobs/{blob}")
    for blob in shared:
        move_and_link(repository / "blobs" / blob, f"../../blobs/0{blob}/hash")
    assay("check", repository / "snapshots/0/onnx/m.onnx", "--backend=reference")


def test_a_linked_model_finds_its_data_beside_the_real_file(assay):
    save_with_data(assay.folder / "store")
    (assay.folder / "m.onnx").symlink_to("store/m.onnx")
    assay("run", "m.onnx")


def test_a_linked_model_opens_no_other_folder(assay):
    save_with_data(assay.folder / "download")
    move_and_link(assay.folder / "download/m.onnx", "../m.onnx")
    move_and_link(assay.folder / "download/m.data", "../private/key")
    assert "a symbolic link leads" in assay("check", "download/m.onnx", status=2).stderr


def test_external_data_in_a_subgraph_reaches_the_runtime(assay):
    save_with_data(
        assay.folder / "case",
        """g (bool c) => (float[1] y) { y = If(c) <
          then_branch = t () => (float[1] p) <float[1] a = {1}> { p = Neg(a) },
          else_branch = e () => (float[1] q) <float[1] b = {2}> { q = Neg(b) }> }""",
    )
    assay("check", "case/m.onnx", "--backend=onnxruntime")
    assert assay.results()[-1]["status"] == "pass"


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (LFS_POINTER, "git lfs pull"),
        (b"\x14\0\0\0ORTM\0\0\xff", ".ort format"),
        (b"\x1c\0\0\0TFL3\0\0\xff", "TensorFlow Lite"),
        (b'\x02\0\0\0\0\0\0\0{"', "safetensors"),
        (b"PK\x03\x04\xff", "zip archive"),
        (gzip.compress(b"model"), "compressed"),
        (pickle.dumps({}, protocol=2), "pickle"),
        (b"<!DOCTYPE html><title>404</title>", "web page"),
        (ADD.encode(), "text file"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_a_file_of_another_kind_is_named(assay, content, kind):
    onnx.save(parse(ADD), assay.folder / "m.onnx")
    for name in ("other.onnx", "x.pb", "x.npy"):
        (assay.folder / name).write_bytes(content)
        complaint = assay("check", *([] if name == "other.onnx" else ["m.onnx", "--input"]), name, status=2).stderr
        assert name in complaint
        assert kind in complaint


def test_an_array_given_as_a_model_and_a_pointer_as_its_data_are_named(assay):
    np.save(assay.folder / "x.npy", np.zeros(3))
    assert "NumPy array" in assay("check", "x.npy", status=2).stderr
    save_with_data(assay.folder / "case", ADD.replace("3]", "30]").replace("1, 2, 3", ", ".join("1" * 30)))
    (assay.folder / "case/m.data").write_bytes(LFS_POINTER)
    assert "git lfs pull" in assay("check", "case/m.onnx", status=2).stderr


@pytest.mark.parametrize("second", ["Neg", "Not", "vendor.Op"])
def test_names_and_messages_stay_text_on_a_terminal_and_in_a_ci_log(assay, second):
    hostile = "a\x1b[2J\x9b31m\u202e\n::error::b\n  ::stop-commands::c ##[error]d ##vso[task.complete]\nFAIL forged"
    model = parse(f"g (float[3] x) => (float[3] y) {{ a = Tanh(x) \n y = {second}(a) }}")
    for node in model.graph.node:
        node.name = hostile
    model.graph.output[0].name = model.graph.node[1].output[0] = hostile
    onnx.save(model, assay.folder / "m.onnx")
    backend = evaluator(assay, f"print({hostile!r}); y[0] = y[0] + 1")
    runs = {"Neg": (0, 1), "Not": (2, 2), "vendor.Op": (2, 1)}[second]
    for done in (assay("run", "m.onnx", status=runs[0]), assay("check", "m.onnx", backend, status=runs[1])):
        assert not re.search(r"[\x1b\x9b\u202e]|^\s*::|##\w*\[|^FAIL forged", done.stdout + done.stderr, re.MULTILINE)
