"""right Triton kernels and slips planted in them, by assay.check and by torch.testing.assert_close at one shape"""

import argparse
import functools
import multiprocessing
import os
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.comparison import markdown

TYPES = {"f32": "float32", "f16": "float16", "bf16": "bfloat16"}
# Of each kernel's inputs, and the extents at which a test of one shape would try it.
SHAPES = {
    "softmax": ["R, N"],
    "layer_norm": ["R, N", "N", "N"],
    "matmul": ["M, K", "K, N"],
    "attention": ["B, H, T, 64"] * 3,
}
ONE_SHAPE = {"R": 64, "N": 256, "M": 256, "K": 256, "B": 2, "H": 2, "T": 128}
# With the element type in which each is tried.
SLIPS = {
    "softmax": {
        "f32": ["no maximum", "sum in f16", "epsilon in the divisor", "rough log2(e)"],
        "f16": ["maximum starts at 0", "tail padded with 0", "only 1,024 columns"],
        "bf16": ["tail dropped", "no rescale", "input overwritten"],
    },
    "layer_norm": {
        "f32": ["mean in bf16", "variance in one pass", "epsilon outside the root"],
        "f16": ["squares in f16", "unbiased variance", "another epsilon", "tail dropped"],
        "bf16": ["padded count", "tail in the variance", "first block's weights"],
    },
    "matmul": {
        "f32": ["TF32", "sums in f16", "mask off by one"],
        "f16": ["operands in bf16", "sums in bf16", "tail dropped", "sums start anew after 512"],
        "bf16": ["tail padded with 1", "pitch of a square matrix", "grid rounded down"],
    },
    "attention": {
        "f32": ["weights in f16", "rough scale", "maximum starts at 0"],
        "f16": ["sums not rescaled", "no maximum", "padded keys not masked", "tail dropped"],
        "bf16": ["divisor not rescaled", "first batch item's values", "grid rounded down"],
    },
}


class Trial(NamedTuple):
    kernel: str
    element: str
    slip: str = ""


class Outcome(NamedTuple):
    fails_assay: bool
    fails_assert_close: bool
    seconds: float
    smallest: str


def reference_of(kernel: str) -> Any:
    from torch.nn import functional

    return {
        "softmax": lambda x: x.softmax(-1),
        "layer_norm": lambda x, w, b: functional.layer_norm(x, x.shape[-1:], w, b),
        "matmul": lambda a, b: a @ b,
        "attention": lambda q, k, v: (q @ k.transpose(-1, -2) / 8).softmax(-1) @ v,
    }[kernel]


def fails_at_one_shape(function: Any, trial: Trial) -> bool:
    import torch

    torch.manual_seed(0)
    shapes = [[int(ONE_SHAPE.get(word, word)) for word in re.findall(r"\w+", shape)] for shape in SHAPES[trial.kernel]]
    inputs = [torch.randn(shape, dtype=getattr(torch, TYPES[trial.element]), device="cuda") for shape in shapes]
    expected = reference_of(trial.kernel)(*inputs)
    try:
        torch.testing.assert_close(function(*inputs), expected)
    except AssertionError:
        return True
    return False


def measure(trial: Trial) -> Outcome:
    """A right kernel is checked twice, so that its time leaves out its compiling."""
    sys.path.append(str(Path(os.environ["ASSAY_BIN"]).resolve().parent / "python"))
    import assay
    from benchmarks import triton_kernels

    function = functools.partial(getattr(triton_kernels, trial.kernel), slip=trial.slip)
    inputs = [f"{trial.element}[{shape}]" for shape in SHAPES[trial.kernel]]
    for _ in range(1 if trial.slip else 2):
        start = time.monotonic()
        report = assay.check(function, reference_of(trial.kernel), inputs, device="cuda")
        seconds = time.monotonic() - start
    smallest = "; ".join(f"{finding.reason} at {finding.dims}" for finding in report.findings)
    if not trial.slip and not report.ok:
        print(report, flush=True)
    return Outcome(not report.ok, fails_at_one_shape(function, trial), seconds, smallest)


def main(arguments: list[str]) -> bool:
    parser = argparse.ArgumentParser(prog="scripts/benchmark kernel-slips", description=__doc__)
    parser.add_argument("--kernel", action="append", choices=SHAPES, help="default: all")
    parser.add_argument("--jobs", type=int, default=1, help="checks at a time")
    options = parser.parse_args(arguments)
    kernels = options.kernel or list(SHAPES)
    right = [Trial(kernel, element) for kernel in kernels for element in TYPES]
    slips = [Trial(kernel, element, slip) for kernel in kernels for element in TYPES for slip in SLIPS[kernel][element]]
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        outcomes = dict(zip(right + slips, pool.map(measure, right + slips), strict=True))

    words = ["passes", "fails"]
    rows = [
        [*trial, words[o.fails_assay], words[o.fails_assert_close], f"{o.seconds:.1f}", o.smallest]
        for trial, o in outcomes.items()
    ]
    print(markdown([["Kernel", "Type", "Slip", "Assay", "assert_close", "Seconds", "Smallest"], *rows]))
    for name, trials in (("False alarms", right), ("Slips caught", slips)):
        ours = sum(outcomes[trial].fails_assay for trial in trials)
        peer = sum(outcomes[trial].fails_assert_close for trial in trials)
        print(f"{name}, of {len(trials)}: Assay {ours}, assert_close {peer}")
    return not any(outcomes[trial].fails_assay for trial in right)
