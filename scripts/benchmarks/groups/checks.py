"""small cases per CPU-second, workers included, against a plain Python loop"""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator

from benchmarks.comparison import Comparison
from benchmarks.throughput import cases_per_cpu_second, on_one_core

CASES = 2000
BACKENDS = ("onednn", "opencl", "onnxruntime")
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
        expected: Any = ReferenceEvaluator(model).run(None, feeds)
        np.testing.assert_allclose(got[0], expected[0], atol=1e-4)
    return CASES / (time.process_time() - start)


def run() -> Iterator[Comparison]:
    with on_one_core():
        for op, draw in (("LSTM", small_lstm), ("Conv", small_conv)):
            peer = plain_loop(op, draw)
            for backend in BACKENDS:
                ours = cases_per_cpu_second(backend, op, 5 * CASES)
                yield Comparison(f"{op} on {backend}", ours, "Python loop", peer, "/s")
