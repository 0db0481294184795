"""A model gets a verdict at three levels, with no option: its layers, groups of them, and end to end."""

import os
import resource
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper

OFF = f"python:{Path(__file__).with_name('graph_faults_backend.py')}"


def save(assay, graph, **constants):
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17, "com.microsoft": 1]> g {graph}')
    model.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in constants.items())
    onnx.save(model, assay.folder / "m.onnx")


def check(assay, backend, *arguments, status=0, **variables):
    return assay(
        "check", "m.onnx", "--backend", backend, "--jobs", 1, *arguments, status=status, env=os.environ | variables
    )


def failed_suites(assay):
    return {result["suite"] for result in assay.results() if result["status"] == "fail"}


def save_quantized(assay, depth=8, width=64):
    random = np.random.default_rng(0)
    constants = {"step": np.float32(0.04), "unit": np.float32(1 / (73 * width**0.5)), "zero": np.int8(0)}
    lines = ["q0 = QuantizeLinear(x, step, zero)"]
    for i in range(depth):
        constants[f"w{i}"] = random.integers(-127, 128, (width, width), np.int8)
        constants[f"z{i}"] = np.int8(0)  # ONNX Runtime refuses weights that share one, when it converts them to u8.
        lines += [
            f"a{i} = DequantizeLinear(q{i}, step, zero)  b{i} = DequantizeLinear(w{i}, unit, z{i})",
            f"c{i} = MatMul(a{i}, b{i})  q{i + 1} = QuantizeLinear(c{i}, step, zero)",
        ]
    lines.append(f"y = DequantizeLinear(q{depth}, step, zero)")
    save(assay, f"(float[32,{width}] x) => (float[32,{width}] y) {{ {' '.join(lines)} }}", **constants)


def test_a_quantized_model_is_judged_by_its_groups_and_by_a_measured_budget(assay):
    save_quantized(assay)
    done = check(assay, "onnxruntime,accuracy=full")  # By default its 8-bit products saturate on some processors.
    assert "0 of 8 groups of layers are wrong" in done.stdout
    assert "end to end: pass, by a measured budget" in done.stdout
    check(assay, OFF, status=1, FROM_NODES="2")
    assert "group" in failed_suites(assay)
    check(assay, OFF, status=1, FROM_NODES="34")
    assert failed_suites(assay) == {"file"}


def test_a_window_shows_a_fault_that_the_later_layers_hide(assay):
    chain = " ".join(f"t{i + 1} = {'Erf' if i == 5 else 'Neg'}(t{i})" for i in range(60))
    save(assay, f"(float[8] t0) => (float[8] y) {{ {chain} y = Sign(t60) }}")
    check(assay, OFF, status=1, FROM_NODES="2", WITH_OP="Erf")
    assert next(result["case"] for result in assay.results() if result["status"] == "fail") == "m.onnx#0-39"


def test_the_outputs_of_an_unknown_operator_come_from_the_backend(assay):
    save(
        assay,
        """(float[2,4] x) => (float[N,3] y) {
          narrow = com.microsoft.TransposeMatMul(x, w)
          y = MatMul(narrow, v)
        }""",
        w=np.ones((4, 5), np.float32),
        v=np.ones((5, 3), np.float32),
    )
    check(assay, "onnxruntime", status=3)
    assert {result["case"]: result["status"] for result in assay.results()}["m.onnx#1:MatMul"] == "pass"


def test_guessed_dimensions_are_tried_until_the_model_takes_them(assay):
    save(
        assay,
        "(float[unk__1,C,H,W] x) => (float[unk__1,2,I,J] y) { p = MaxPool<kernel_shape=[40,40]>(x)  y = Conv(p, w) }",
        w=np.ones((2, 3, 1, 1), np.float32),
    )
    assert "checking it at unk__1=1, C=3, H=48, W=48" in check(assay, "onnxruntime").stderr


def test_a_decoders_mask_covers_its_past_and_its_new_tokens(assay):
    graph = """(float[1,length] x, float[1,past_length] past, int64[1,total_length] mask) => (float[1,T] y) {
      cache = Concat<axis=1>(past, x)
      ones = Cast<to=1>(mask)
      y = Div(cache, ones)
    }"""
    save(assay, graph)
    assay("run", "m.onnx", "--dim", "length=3", "--dim", "past_length=4", "--format", "npy")
    y = np.load(assay.folder / "assay-out/run/output_0.npy")
    assert y.shape == (1, 7)
    assert np.isfinite(y).all()


def test_a_backend_tells_which_dimensions_an_unknown_operator_takes(assay):
    graph = "(float[2,K] x) => (float[2,5] y) { y = com.microsoft.TransposeMatMul(x, w) }"
    save(assay, graph, w=np.ones((40, 5), np.float32))
    assert "checking it at K=40" in check(assay, "onnxruntime", status=3).stderr


def test_an_output_that_is_all_but_zero_gets_stronger_inputs(assay):
    save(assay, "(float[256] x) => (float[256] y) { s = Sub(x, far)  y = Sigmoid(s) }", far=np.float32(25))
    check(assay, "onnxruntime")
    check(assay, OFF, status=1, FROM_NODES="2")


def test_cases_sweep_the_dimensions_within_their_bounds(assay):
    save(assay, "(float[R,C] x) => (float[R,C] y) { y = Tanh(x) }")
    tail = assay.planted("last-element-off/Tanh/Y@tail")
    check(assay, tail, "--cases", 30, "--dim", "C=8:64:8")
    assert len(assay.results()) == 30
    check(assay, tail, "--cases", 30, "--dim", "C=8:64", "--dim", "R=2", status=1)


def test_a_model_that_cannot_fit_in_memory_is_refused_at_once_with_the_estimate(assay):
    save(assay, "(float[1] x) => (float[30000,30000] y) { e = Expand(x, to)  y = Exp(e) }", to=np.int64([30000, 30000]))
    done = assay("check", "m.onnx", status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4 << 30,) * 2))
    assert "m.onnx: checking it needs about" in done.stderr
    assert "there are 4.3 GB" in done.stderr
