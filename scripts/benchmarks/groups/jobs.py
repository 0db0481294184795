"""a check of the reference with a job for each core, against one job"""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator

from benchmarks.comparison import BenchmarkError, Comparison
from benchmarks.timing import program


def seconds_with(jobs: int) -> float:
    with tempfile.TemporaryDirectory() as out:
        command = [str(program("assay")), "check", "--backend", "reference", "--jobs", str(jobs), "--out", out]
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise BenchmarkError(f"assay check ended with status {done.returncode}: {done.stderr[-1000:]}")
        return time.perf_counter() - start


def run() -> Iterator[Comparison]:
    cores = len(os.sched_getaffinity(0))
    yield Comparison(f"--jobs {cores}", seconds_with(cores), "--jobs 1", seconds_with(1), "s")
