"""opencl's layers that only move elements, against a copy on the same GPU"""

from collections.abc import Iterator

from benchmarks.comparison import Comparison
from benchmarks.gpu import SPEC
from benchmarks.timing import time_engine

LAYERS = (
    "SpaceToBatchNd/nhwc",
    "SpaceToBatchNd/nchw",
    "Stack/first",
    "Stack/last",
    "Transpose/matrix",
    "Transpose/nchw_to_nhwc",
)
COPIES = ("peer/copy/driver", "peer/copy/kernel")
MEGABYTES = 2 * 2**28 / 1e6  # Each reads 256 MiB and writes as much.


def run() -> Iterator[Comparison]:
    timings = time_engine(SPEC, LAYERS + COPIES)
    copy = min((timings[name] for name in COPIES), key=lambda timing: timing.ms)
    for name in LAYERS:
        ours = timings[name]
        yield Comparison(
            name, MEGABYTES / ours.ms, copy.implementation, MEGABYTES / copy.ms, "GB/s", ours.implementation
        )
