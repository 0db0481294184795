"""assay.check, assert_correct and assert_close, as a kernel's author calls them."""

import ctypes
import importlib
import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import onnx.parser
import pytest

sys.path.insert(0, str(Path(os.environ["ASSAY_BIN"]).parent / "python"))
api = importlib.import_module("assay")


def model(graph):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> g {graph}')


SOFTMAX = model("(float[B, N] x) => (float[B, N] y) { y = Softmax(x) }")
MATMUL = model("(float[M, K] a, float[K, N] b) => (float[M, N] y) { y = MatMul(a, b) }")


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def test_a_right_function_passes_at_many_shapes_and_kinds_of_values(tmp_path):
    report = api.assert_correct(softmax, SOFTMAX, out=tmp_path / "out")
    assert (report.ok, report.findings) == (True, [])
    assert report.counts["pass"] >= 100
    assert "0 findings in 110 cases" in str(report)
    assert "softmax far negative" in str(report)
    assert (tmp_path / "out/report.html").exists()


def test_a_dropped_tail_is_shrunk_to_its_smallest_shape_with_a_line_that_replays_it(tmp_path):
    def tiled(a, b):
        k = max(a.shape[1] // 32 * 32, min(a.shape[1], 32))
        return a[:, :k] @ b[:k]

    onnx.save(MATMUL, tmp_path / "matmul.onnx")
    report = api.check(tiled, tmp_path / "matmul.onnx", cases=60)
    [finding] = report.findings
    assert (report.ok, finding.severity, finding.dims) == (False, "wrong", {"M": 1, "K": 33, "N": 1})
    assert finding.smallest == "tiled(a f32[1,33], b f32[33,1])"
    assert [x.shape for x in finding.inputs] == [(1, 33), (33, 1)]
    assert finding.replay in str(report)
    assert "&#x27;K&#x27;: 33" in report._repr_html_()
    with pytest.raises(AssertionError, match=r"tiled\(a f32\[1,33\]"):
        eval(finding.replay, {"assay": api, "tiled": tiled})


def without_maximum(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def padded_with_zeros(x):
    return softmax(np.pad(x, [(0, 0), (0, -x.shape[1] % 8)]))[:, : x.shape[1]]


def in_place(x):
    x -= x.max(-1, keepdims=True)
    return softmax(x)


def remembering(x, results={}):  # noqa: B006
    return results.setdefault(x.shape, softmax(x))


@pytest.mark.parametrize(
    ("function", "reason"),
    [(without_maximum, "value"), (padded_with_zeros, "value"), (in_place, "input-changed"), (remembering, "value")],
)
def test_slips_that_one_shape_of_normal_values_hides_are_found(function, reason):
    findings = api.check(function, SOFTMAX, cases=24).findings
    assert reason in [finding.reason for finding in findings]
    assert findings[0].replay.startswith(f"assay.assert_correct({function.__name__}, SOFTMAX, dims=")


def test_a_long_sum_that_stalls_in_f16_is_found():
    reference = model("(float16[N] x) => (float16 y) { y = ReduceSum<keepdims=0>(x) }")
    dims = {"N": (4096, 8192)}
    api.assert_correct(lambda x: x.sum(dtype=np.float32).astype(np.float16), reference, dims=dims, cases=6)
    assert api.check(lambda x: x.cumsum()[-1], reference, dims=dims, cases=6).findings[0].reason == "value"


def test_the_example_of_the_readme_passes_and_fails_without_its_maximum():
    (example,) = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "README.md").read_text(), re.S)

    def run(source):
        names = {}
        exec(source, names)
        names["test_softmax"]()

    run(example)
    with pytest.raises(AssertionError, match=r"assay\.assert_correct"):
        run(re.sub(r" - x\.a?max\(.*?\)", "", example))


def test_a_function_may_decline_shapes_but_not_all():
    def only_even(x):
        if x.shape[1] % 2:
            raise NotImplementedError("N must be even")
        return softmax(x)

    report = api.check(only_even, SOFTMAX, cases=20)
    assert report.ok
    assert min(report.counts["pass"], report.counts["unsupported"]) > 0
    assert api.check(only_even, SOFTMAX, dims={"N": range(2, 99, 2)}, cases=20).counts["unsupported"] == 0
    with pytest.raises(AssertionError, match="N must be even"):
        api.assert_correct(only_even, SOFTMAX, dims={"N": 3}, cases=5)


def test_a_crash_costs_only_its_case():
    def crashing(x):
        return ctypes.string_at(0) if x.shape[1] > 4 else softmax(x)

    [finding] = api.check(crashing, SOFTMAX, cases=10).findings
    assert (finding.status, finding.dims) == ("crash", {"B": 1, "N": 5})
    assert "SIGSEGV" in finding.detail


def test_a_function_that_cannot_be_sent_runs_here_and_the_report_says_so():
    lock, shapes = threading.Lock(), []

    def guarded(x):
        with lock:
            shapes.append(x.shape)
        return softmax(x)

    assert "ran in this process" in str(api.assert_correct(guarded, SOFTMAX, cases=5))
    assert len(shapes) == 10


def test_ctrl_c_ends_a_check_of_a_function_that_hangs(tmp_path):
    onnx.save(SOFTMAX, tmp_path / "softmax.onnx")
    script = """
import assay, os, pathlib, time
def hang(x):
    pathlib.Path(f"started-{os.getpid()}").touch()
    time.sleep(1000)
assay.check(hang, "softmax.onnx")"""
    environment = os.environ | {"PYTHONPATH": sys.path[0]}
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, stderr=subprocess.PIPE
    ) as caller:
        while not list(tmp_path.glob("started-*")) and caller.poll() is None:
            time.sleep(0.05)
        caller.send_signal(signal.SIGINT)
        # The host holds the pipe too, so this also waits for that.
        assert b"KeyboardInterrupt" in caller.communicate(timeout=60)[1]


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"dims": {"Z": 3}}, "AssayError", "the dimensions are: B, N"),
        ({"dims": {"N": "3"}}, "ValueError", "dims: N is '3'"),
        ({"inputs": ["f32[N]"]}, "ValueError", "a PyTorch reference, and no other"),
        ({"reference": abs, "inputs": ["float[N]"]}, "ValueError", "none of the element types"),
        ({"reference": model("(float[N] x) => (float[N] y) { y = Unheard(x) }")}, "AssayError", "Unheard"),
    ],
)
def test_a_mistake_in_the_call_is_named(arguments, error, words):
    with pytest.raises(getattr(api, error, ValueError), match=words):
        api.check(softmax, **{"reference": SOFTMAX} | arguments)


def test_assert_close_judges_one_result():
    a, b = np.random.default_rng(0).standard_normal((2, 40, 40), np.float32)
    api.assert_close(a @ b, MATMUL, [a, b])
    with pytest.raises(AssertionError, match=r"y\[0,\d+\] expected"):
        api.assert_close(a @ b * np.float32(1.001), MATMUL, [a, b])


def test_a_pytorch_reference_gives_pytorch_tensors():
    import torch

    def attention(q, k, v):
        return (q @ k.transpose(-1, -2) / q.shape[-1] ** 0.5).softmax(-1) @ v

    def fused(q, k, v):
        return torch.nn.functional.scaled_dot_product_attention(q, k, v)

    assert api.assert_correct(fused, attention, inputs=["BF16[B, 2, T, 16]"] * 3, cases=20).counts["pass"] >= 10
    report = api.check(lambda q, k, v: fused(q, k, v.flip(0)), attention, ["f32[B, T, 8]"] * 3, {"T": 2}, cases=8)
    assert report.findings[0].smallest == "function(q f32[2,2,8], k f32[2,2,8], v f32[2,2,8])"
    assert "dims={'T': 2, 'B': 2}" in report.findings[0].replay

    layer, x = torch.nn.Linear(8, 3), torch.randn(5, 8)
    api.assert_close(layer(x), layer, x)
    with pytest.raises(api.ExportError, match="linalg_eigh"):
        api.check(abs, lambda x: torch.linalg.eigh(x)[0], inputs=["f32[4, 4]"])
