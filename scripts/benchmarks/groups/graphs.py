"""graphs of five nodes per CPU-second on onnxruntime, against NNSmith in the Python that $NNSMITH_PYTHON names"""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.comparison import BenchmarkError, Comparison, UnavailableError
from benchmarks.throughput import cases_per_cpu_second, on_one_core


def nnsmith_rate() -> float:
    python = os.environ.get("NNSMITH_PYTHON")
    if not python:
        raise UnavailableError("set NNSMITH_PYTHON to a python3 that has nnsmith, torch, onnx and onnxruntime")
    loop = Path(__file__).parents[1] / "nnsmith_loop.py"
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([python, "-P", loop], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise BenchmarkError(f"NNSmith ended with status {done.returncode}: {done.stderr[-1000:]}")
    return float(done.stdout.split()[-1])


def run() -> Iterator[Comparison]:
    with on_one_core():
        peer = nnsmith_rate()
        ours = cases_per_cpu_second("onnxruntime", "graphs", 5000)
    yield Comparison("Graphs of five nodes", ours, "NNSmith", peer, "/s", 10)
