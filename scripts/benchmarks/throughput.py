"""How many cases Assay checks for its processor time."""

import json
import os
import resource
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.comparison import UnavailableError
from benchmarks.timing import program


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextmanager
def on_one_core() -> Iterator[None]:
    """For this process and its children, so that no library starts more threads."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def cases_per_cpu_second(backend: str, work: str, cases: int) -> float:
    """The worker and its start are included. Refused cases cost time, and do not count."""
    with tempfile.TemporaryDirectory() as out:
        before = children_seconds()
        command: list[str | Path] = [program("assay-throughput"), backend, work, str(cases), out]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise UnavailableError(done.stderr.strip())
        counts: dict[str, int] = json.loads(Path(out, "report.json").read_text())["summary"][backend]
        return (sum(counts.values()) - counts["unsupported"]) / (children_seconds() - before)
