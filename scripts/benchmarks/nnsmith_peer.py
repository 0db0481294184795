"""Starts nnsmith_loop.py in the Python that $NNSMITH_PYTHON names."""

import os
import subprocess
from pathlib import Path

from benchmarks.comparison import BenchmarkError, UnavailableError


def run_nnsmith(*arguments: object, packages: Path | None = None) -> list[str]:
    """Returns the lines that it prints. `packages` may hold another release of ONNX Runtime."""
    python = os.environ.get("NNSMITH_PYTHON")
    if not python:
        raise UnavailableError("set NNSMITH_PYTHON to a python3 that has nnsmith, torch, onnx and onnxruntime")
    command = [python, "-P", str(Path(__file__).with_name("nnsmith_loop.py")), *map(str, arguments)]
    environment = os.environ | ({"PYTHONPATH": str(packages)} if packages else {})
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise BenchmarkError(f"NNSmith ended with status {done.returncode}: {done.stderr[-1000:]}")
    return done.stdout.splitlines()
