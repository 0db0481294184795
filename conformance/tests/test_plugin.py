"""Plug-ins, through the example and through backends/plugin/tests/probe.c."""

import numpy as np
import onnx
import onnx.parser
import pytest


def probe(assay, fault=None):
    return f"plugin:{assay.bin / 'libprobe.so'}" + (f",fault={fault}" if fault else "")


def save(assay, text):
    folder = assay.folder / "case"
    (folder / "test_data_set_0").mkdir(parents=True)
    onnx.save(onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 21]>' + text), folder / "model.onnx")
    x = onnx.numpy_helper.from_array(np.arange(6, dtype=np.float32).reshape(2, 3), "x")
    onnx.save_tensor(x, folder / "test_data_set_0/input_0.pb")
    return folder


COPY = "copy (float[2, 3] x) => (float[2, 3] y) { y = Identity(x) }"


def test_the_example_passes_what_it_takes_and_says_why_it_declines_the_rest(assay):
    assay("check", "--backend", f"plugin:{assay.bin / 'libexample.so'}", "--op", "Add,MatMul,LeakyRelu,Conv")
    results = assay.results()
    passed = {result["ops"][0] for result in results if result["status"] == "pass" and result["suite"] == "layer"}
    assert passed == {"Add", "MatMul", "LeakyRelu"}
    assert {"no kernel for Conv", "only f32"} <= {result["reason"] for result in results}


def test_a_bare_name_is_found_in_the_current_folder_and_runs_in_process(assay):
    (assay.folder / "libmine.so").symlink_to(assay.bin / "libprobe.so")
    assay("check", save(assay, COPY), "--backend", "plugin:libmine.so", "--in-process")


def test_it_sees_the_whole_graph_and_its_printing_is_kept(assay):
    case = save(
        assay,
        """g (float[2, 3] x) => (float[A, B] y) <float top = {4}> {
            shape = Constant<value = int64[2] {3, -1}>()
            r = Reshape(x, shape)
            t = Transpose<perm = [1, 0]>(r)
            c = Clip(t, "", top)
            e = Elu<alpha = 0.5>(c)
            y = Gelu<approximate = "tanh">(e)
        }""",
    )
    assay("check", case, "--backend", probe(assay), status=1)
    assert assay.results()[0]["detail"].splitlines()[-6:] == [
        ".Constant-21 -> shape:7[2]=3;-1; value/4 value:7[2]=3;-1;",
        ".Reshape-21 x:1[2,3] shape:7[2]=3;-1; -> r:1[3,2]",
        ".Transpose-21 r:1[3,2] -> t:1[2,3] perm/7 1 0",
        ".Clip-21 t:1[2,3] - top:1[]= -> c:1[2,3]",
        ".Elu-21 c:1[2,3] -> e:1[2,3] alpha/1 0.5",
        ".Gelu-21 e:1[2,3] -> y:1[2,3] approximate/3 tanh",
    ]


def test_only_the_operators_that_it_lacks_are_expanded(assay):
    assay("check", "--backend", probe(assay), "--suite", "golden", "--op", "Stack,LSTMCell", "--cases", 1, status=1)
    assert {result["op"]: result.get("expanded", False) for result in assay.results()} == {
        "Stack": False,
        "LSTMCell": True,
    }


@pytest.mark.parametrize(
    ("fault", "status", "reason"),
    [
        ("exit", "crash", "run"),
        ("hang", "timeout", "run"),
        ("fail", "fail", "claimed-then-failed"),
        ("rank", "fail", "claimed-then-failed"),
        ("huge", "fail", "shape"),
        ("huge-empty", "fail", "shape"),
        ("none", "fail", "shape"),
        ("extra", "fail", "shape"),
        ("unwritten", "fail", "unwritten"),
        ("overrun", "fail", "overrun"),
        ("scribble", "fail", "input-changed"),
    ],
)
def test_a_fault_is_named_and_stops_nothing(assay, fault, status, reason):
    timeout = "300ms" if fault == "hang" else "10s"
    backends = ["--backend", probe(assay, fault), "--backend", "reference"]
    assay("check", save(assay, COPY), *backends, "--timeout", timeout, status=1)
    assert [(result["status"], result["reason"]) for result in assay.results()] == [(status, reason), ("pass", "")]


def test_a_graph_refused_although_each_node_is_accepted_is_a_finding(assay):
    case = save(assay, "g (float[2, 3] x) => (float[2, 3] y) { a = Identity(x)  y = Identity(a) }")
    assay("check", case, "--backend", probe(assay, "single"), status=1)
    (finding,) = assay.report()["findings"]
    assert finding["reason"] == "claimed-then-failed"
    assert "each node is accepted alone, but their graph is refused: one node at a time" in finding["detail"]

    assay("check", case, "--backend", f"plugin:{assay.bin / 'libexample.so'}", status=3)
    assert [result["status"] for result in assay.results()] == ["unsupported"]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("libnone.so", "libnone.so: cannot open shared object file"),
        ("libm.so.6", "libm.so.6 does not export assay_plugin_open"),
        ("{}/libprobe.so,fault=future", "has version 2 of the plug-in interface, and this Assay has version 1"),
        ("{}/libprobe.so,fault=incomplete", "needs a name, prepare and run"),
        ("{}/libexample.so,speed=11", "unknown option speed=11"),
    ],
)
def test_one_that_cannot_be_loaded_is_bad_usage(assay, spec, cause):
    assert cause in assay("check", "--backend", "plugin:" + spec.format(assay.bin), status=2).stderr
