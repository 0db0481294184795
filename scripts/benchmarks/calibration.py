"""the oracle on every real backend at hand: their grades, and how much of their budgets right answers use"""

import argparse
import json
import math
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.comparison import BenchmarkError, UnavailableError, markdown
from benchmarks.timing import program

Result = dict[str, Any]

# Cases for each operator. A backend that compiles each model gets fewer.
CASES = {
    "onednn": 60,
    "opencl": 60,
    "onnxruntime": 60,
    "openvino": 30,
    "opencv": 30,
    "torch": 60,
    "torch,device=cuda": 60,
    "onnx": 30,
    "tract": 30,
    "mnn": 10,
    "tinygrad": 3,
    "iree": 3,
}
DEFAULT_CASES = 30
GRADES = ["standard", "native16", "approximate"]
CLOSEST_SHOWN = 3
HEADINGS = ["Backend", "Cases", *GRADES, "Wrong values", "Budget used: median", "99%", "Most", "Closest"]


def check(spec: str, out: Path, options: list[str]) -> tuple[str, list[Result]]:
    """Returns the backend's version, and its results."""
    command = [str(program("assay")), "check", "--backend", spec, "--suite", "layer", "--out", str(out), *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 2:
        raise UnavailableError(done.stderr.strip())
    if done.returncode not in (0, 1):
        raise BenchmarkError(f"assay check ended with status {done.returncode}: {done.stderr[-1000:]}")
    [backend] = json.loads((out / "report.json").read_text())["backends"].values()
    results = [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]
    return backend.get("version", ""), results


def percentile(ordered: list[float], share: float) -> float:
    """The least value that this share of them does not exceed."""
    return ordered[math.ceil(share * len(ordered)) - 1]


def budget_cells(right: list[Result]) -> list[str]:
    """A result that must be exact has no budget, and does not count."""
    inexact = [result for result in right if result.get("median_tolerance", 0) > 0]
    if not inexact:
        return [""] * 4
    inexact.sort(key=lambda result: result["budget_used"])
    used = [result["budget_used"] for result in inexact]
    most_by_op = {result["op"]: result["budget_used"] for result in inexact}
    closest = [f"{op} {most:.2f}" for op, most in sorted(most_by_op.items(), key=lambda item: -item[1])]
    return [*(f"{percentile(used, share):.2f}" for share in (0.5, 0.99, 1)), ", ".join(closest[:CLOSEST_SHOWN])]


def row(name: str, results: list[Result]) -> list[str]:
    right = [result for result in results if result["status"] in ("pass", "convention")]
    grades = Counter(result["arithmetic"] for result in right)
    wrong = sum(result["status"] == "fail" and result["reason"] == "value" for result in results)
    counts = [len(results), *(grades[grade] for grade in GRADES), wrong]
    return [name, *(f"{count:,}" for count in counts), *budget_cells(right)]


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark calibration",
        description=f"Calibrates {__doc__}.",
        epilog="Other options, such as --op, --seed and --jobs, go to assay check.",
        allow_abbrev=False,
    )
    parser.add_argument("--backend", action="append", metavar="SPEC", help="only this one; it must be at hand")
    parser.add_argument("--cases", type=int, metavar="N", help="for each operator; by default 3 to 60, by speed")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep each backend's report in a folder here")
    options, others = parser.parse_known_args(arguments)
    options.others = others
    return options


def main(arguments: list[str]) -> bool:
    """Returns whether every backend that is at hand or was named could be measured. Findings do not count."""
    options = parse(arguments)
    print(f"## calibration: {__doc__}\n", flush=True)
    rows, has_failed = [], False
    with tempfile.TemporaryDirectory() as scratch:
        for spec in options.backend or CASES:
            cases = CASES.get(spec, DEFAULT_CASES) if options.cases is None else options.cases
            out = Path(options.out or scratch, re.sub(r"\W+", "-", spec))
            try:
                version, results = check(spec, out, ["--cases", str(cases), *options.others])
            except BenchmarkError as error:
                is_skipped = isinstance(error, UnavailableError) and not options.backend
                has_failed |= not is_skipped
                print(f"{'Skipped' if is_skipped else 'Failed'} {spec}: {error}\n", flush=True)
            else:
                rows.append(row(f"{spec} {version}".strip(), results))
    if rows:
        print(markdown([HEADINGS, *rows]), end="\n\n")
    return bool(rows) and not has_failed
