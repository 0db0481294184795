"""checks per CPU-second, workers included, against a plain Python loop"""

import json
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator

from benchmarks.comparison import Comparison
from benchmarks.timing import program

CASES = 2000
TARGETS = {"onednn": 3, "opencl": 3, "onnxruntime": 1.5}
Layer = tuple[dict[str, Any], list[tuple[int, ...]]]  # Attributes, and the inputs' shapes.


def small_lstm(random: np.random.Generator) -> Layer:
    steps, batch, width, hidden = map(int, random.integers(1, [6, 5, 9, 9]))
    return {"hidden_size": hidden}, [(steps, batch, width), (1, 4 * hidden, width), (1, 4 * hidden, hidden)]


def small_conv(random: np.random.Generator) -> Layer:
    batch, channels, filters, side, kernel = map(int, random.integers([1, 1, 1, 3, 1], [3, 5, 5, 9, 4]))
    return {}, [(batch, channels, side, side), (filters, channels, kernel, kernel)]


def plain_loop(op: str, draw: Callable[[np.random.Generator], Layer]) -> float:
    random = np.random.default_rng(0)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    start = time.process_time()
    for _ in range(CASES):
        attributes, shapes = draw(random)
        feeds = {f"x{i}": random.standard_normal(shape, np.float32) for i, shape in enumerate(shapes)}
        inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, x.shape) for name, x in feeds.items()]
        output = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
        graph = helper.make_graph([helper.make_node(op, list(feeds), ["y"], **attributes)], op, inputs, [output])
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
        got = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)
        np.testing.assert_allclose(got[0], list(ReferenceEvaluator(model).run(None, feeds))[0], atol=1e-4)
    return CASES / (time.process_time() - start)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def assay_rate(op: str, backend: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        filters = ["--suite", "layer", "--op", op, "--dtype", "f32", "--cases", str(CASES)]
        before = children_seconds()
        command = [str(program("assay")), "check", "--backend", backend, *filters, "--jobs", "1", "--timeout", "2s"]
        subprocess.run([*command, "--out", out], capture_output=True, check=False)
        counts: dict[str, int] = json.loads(Path(out, "report.json").read_text())["summary"][backend]
        return (sum(counts.values()) - counts["unsupported"]) / (children_seconds() - before)


def run() -> Iterator[Comparison]:
    for op, draw in (("LSTM", small_lstm), ("Conv", small_conv)):
        peer = plain_loop(op, draw)
        for backend, target in TARGETS.items():
            yield Comparison(f"{op} on {backend}", assay_rate(op, backend), "Python loop", peer, "/s", target)
