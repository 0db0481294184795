"""graphs of five nodes per CPU-second on onnxruntime, against NNSmith in the Python that $NNSMITH_PYTHON names"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.comparison import Comparison
from benchmarks.nnsmith_peer import run_nnsmith
from benchmarks.throughput import cases_per_cpu_second, on_one_core


def run() -> Iterator[Comparison]:
    with on_one_core(), tempfile.TemporaryDirectory() as folder:
        peer = float(run_nnsmith("fuzz", Path(folder, "reports"), 20, 1)[-1])
        ours = cases_per_cpu_second("onnxruntime", "graphs", 5000)
    yield Comparison("Graphs of five nodes", ours, "NNSmith", peer, "/s")
