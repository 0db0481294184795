"""Times Assay and peers alike: the median, over some repetitions, of the mean wall-clock time of consecutive runs."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.comparison import BenchmarkError, UnavailableError

REPETITIONS = 5
SECONDS_PER_REPETITION = 0.1


@dataclass(frozen=True)
class Timing:
    ms: float
    implementation: str


def program(name: str) -> Path:
    path = Path(os.environ["ASSAY_BIN"], name)
    if not path.is_file():
        raise BenchmarkError(f"{path} is missing: build the target {name}")
    return path


def time_engine(
    spec: str, names: Sequence[str], models: Sequence[Path] = (), save: Path | None = None
) -> dict[str, Timing]:
    """Runs these benchmarks of assay-benchmark. `save` gets NAME/model.onnx and NAME/input_N.npy, for a peer."""
    command: list[str | Path] = [
        program("assay-benchmark"),
        spec,
        *models,
        *([f"--save={save}"] if save else []),
        f"--benchmark_filter=^({'|'.join(names)})/real_time$",
        f"--benchmark_repetitions={REPETITIONS}",
        f"--benchmark_min_time={SECONDS_PER_REPETITION}",
        "--benchmark_format=json",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 2:
        raise UnavailableError(done.stderr.strip())
    if done.returncode < 0 or not done.stdout:
        raise BenchmarkError(f"assay-benchmark ended with status {done.returncode}: {done.stderr.strip()}")

    timings = {}
    for run in json.loads(done.stdout)["benchmarks"]:
        name = run["run_name"].removesuffix("/real_time")
        if run.get("error_occurred"):
            raise BenchmarkError(f"{name}: {run['error_message']}")
        if run.get("aggregate_name") == "median":
            timings[name] = Timing(run["real_time"] / 1e3, run.get("label", ""))
    if missing := [name for name in names if name not in timings]:
        raise BenchmarkError(f"assay-benchmark has no {', '.join(missing)}; its peers need libclblast-dev")
    return timings


def time_call(call: Callable[[], object], wait: Callable[[], object] = lambda: None) -> float:
    """In milliseconds. `wait` returns when a device has done what the calls started."""

    def seconds_for(runs: int) -> float:
        start = time.perf_counter()
        for _ in range(runs):
            call()
        wait()
        return time.perf_counter() - start

    seconds_for(1)
    runs = 1
    while seconds_for(runs) < SECONDS_PER_REPETITION:
        runs *= 2
    return 1e3 * statistics.median(seconds_for(runs) / runs for _ in range(REPETITIONS))
