"""the default check on old releases of a runtime, and which of its findings a later release has cured"""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.comparison import BenchmarkError, markdown
from benchmarks.nnsmith_peer import run_nnsmith
from benchmarks.timing import program

Json = dict[str, Any]

PACKAGES = {"onnxruntime": "onnxruntime", "opencv": "opencv-python-headless", "openvino": "openvino"}
RELEASES = {
    "onnxruntime": ["1.16", "1.18", "1.20", "1.23", "1.26", "1.32"],
    "opencv": ["4.10", "4.13", "5.1"],
    "openvino": ["2024.6", "2025.4", "2026.5"],
}
# Releases up to these were built for NumPy 1.
LAST_WITH_NUMPY_1 = {"onnxruntime": (1, 20), "opencv": (4, 9), "openvino": (2024, 3)}
# An error message that a later release no longer gives is a new feature or a new check, and no bug that was cured.
BUGS = ["wrong", "crash", "edge", "precision"]
RIGHT = ["pass", "convention"]
NNSMITH_SLICE = 45


class Release:
    def __init__(self, runtime: str, version: str, folder: Path) -> None:
        self.runtime = runtime
        self.version = version
        self.folder = folder / f"{runtime}-{version}"
        self.packages = self.folder / "packages"

    def install(self) -> None:
        if self.packages.exists():
            return
        needs_numpy_1 = tuple(map(int, self.version.split(".")[:2])) <= LAST_WITH_NUMPY_1[self.runtime]
        wanted = [f"{PACKAGES[self.runtime]}=={self.version}.*", "onnx", "numpy<2" if needs_numpy_1 else "numpy"]
        partial = self.folder / "installing"
        command = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--target", str(partial), *wanted]
        if subprocess.run(command, check=False).returncode != 0:
            raise BenchmarkError(f"cannot install {wanted[0]}")
        partial.rename(self.packages)

    def check(self, out: Path, *arguments: object, **variables: str) -> list[Json]:
        """Returns the results."""
        command = [str(program("assay")), "check", "--out", str(out), *map(str, arguments)]
        environment = {**os.environ, "PYTHONPATH": str(self.packages), **variables}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if done.returncode == 2 or not (out / "report.json").exists():
            raise BenchmarkError(f"{self.runtime} {self.version}: {done.stderr.strip()[-1000:]}")
        return list(map(json.loads, (out / "results.jsonl").read_text().splitlines()))

    def hunt(self, options: list[str]) -> Json:
        """The findings that are bugs, each with the time at which a sweep alone would first have met it."""
        saved = self.folder / "hunt.json"
        if not saved.exists() or json.loads(saved.read_text())["options"] != options:
            start = time.monotonic()
            results = self.check(self.folder / "run", "--backend", self.runtime, *options)
            seconds = time.monotonic() - start
            places = {result["case"]: place for place, result in enumerate(results)}
            findings = [
                {key: finding[key] for key in ("id", "severity", "repro", "smallest")}
                | {"seconds": seconds * places.get(finding["first_case"], len(results)) / len(results)}
                for finding in json.loads((self.folder / "run/report.json").read_text())["findings"]
                if finding["severity"] in BUGS and finding["repro"]
            ]
            saved.write_text(
                json.dumps({"options": options, "cases": len(results), "seconds": seconds, "findings": findings})
            )
        hunted: Json = json.loads(saved.read_text())
        return hunted

    def sweep(self, count: int, *arguments: object) -> list[Json]:
        """The results of a run that has so many cases. Only the verdicts matter, so it is stopped before it shrinks."""
        with tempfile.TemporaryDirectory() as out:
            results = Path(out, "results.jsonl")
            command = [str(program("assay")), "check", "--out", out, "--backend", self.runtime, "--timeout", "2"]
            environment = {**os.environ, "PYTHONPATH": str(self.packages)}
            with subprocess.Popen(
                [*command, *map(str, arguments)], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            ) as run:
                while run.poll() is None and not (results.exists() and results.read_text().count("\n") >= count):
                    time.sleep(0.5)
                run.send_signal(signal.SIGINT)
            lines = results.read_text().splitlines() if results.exists() else []
        if len(lines) < count:
            raise BenchmarkError(f"{self.runtime} {self.version} ran only {len(lines)} of {count} cases")
        return list(map(json.loads, lines))

    def passes(self, repros: list[Path]) -> set[Path]:
        results = self.sweep(len(repros), *repros) if repros else []
        return {Path(row["path"]) for row in results if row["status"] in RIGHT}

    def transformers(self, options: list[str]) -> tuple[set[str], set[str]]:
        """Those that the graphs and idioms set off, and the others that it logs."""
        with tempfile.TemporaryDirectory() as scratch:
            backend = f"python:{Path(__file__).with_name('fired_transformers.py')}"
            log = Path(scratch, "fired")
            self.check(
                Path(scratch, "out"), "--backend", backend, "--suite", "graph,pattern", *options, ASSAY_FIRED=str(log)
            )
            entries = [line.split() for line in log.read_text().splitlines()]
        fired = {name for name, has_fired in entries if has_fired == "1"}
        return fired, {name for name, _ in entries} - fired


def report_cures(releases: list[Release], options: list[str]) -> None:
    """A finding's id does not depend on the version, so one that several releases have counts once."""
    rows, cured_ids = [], set()
    for index, release in enumerate(releases[:-1]):
        hunted = release.hunt(options)
        waiting = {release.folder / "run" / finding["repro"]: finding for finding in hunted["findings"]}
        cured = []
        for later in releases[index + 1 :]:
            for repro in sorted(later.passes(list(waiting))):
                cured.append(finding := waiting.pop(repro))
                about = f"{finding['severity']:<9} {finding['seconds']:4.0f} s  {finding['smallest'][:150]}"
                print(f"{release.version} to {later.version}  {about}", flush=True)
        cured_ids |= {finding["id"] for finding in cured}
        counts = Counter(finding["severity"] for finding in cured)
        first = f"{min(finding['seconds'] for finding in cured):.1f}" if cured else ""
        figures = [hunted["cases"], round(hunted["seconds"]), len(hunted["findings"]), *(counts[name] for name in BUGS)]
        rows.append([release.version, *map(str, figures), first])
    print(
        "",
        markdown(
            [["Release", "Cases", "Seconds", "Findings", *(f"Cured: {name}" for name in BUGS), "First after, s"], *rows]
        ),
        sep="\n",
    )
    print(f"\n{len(cured_ids)} distinct findings were cured by a later release")


def report_nnsmith(releases: list[Release], seconds: int) -> None:
    """It does not group its reports, so they are counted by their last line, without numbers and names."""
    for release in releases[:-1]:
        folder = release.folder / "nnsmith"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        # Its memory grows by gigabytes a minute, so each process runs for a short while.
        for start in range(0, seconds, NNSMITH_SLICE):
            length = min(NNSMITH_SLICE, seconds - start)
            run_nnsmith("fuzz", folder / str(start), length, start + 1, packages=release.packages)
        printed = run_nnsmith("replay", folder, packages=releases[-1].packages)
        cured = [Path(line) for line in printed if line.startswith(str(folder))]
        messages = {
            re.sub(r"\S*[\d/]\S*", "", (path / "err.log").read_text().strip().split("\n")[-1]) for path in cured
        }
        print(
            f"{release.version}: NNSmith made {len(list(folder.glob('*/bug-*')))} reports in {seconds} CPU-seconds."
            f" {releases[-1].version} cures {len(cured)}, which have {len(messages)} distinct messages"
        )


def main(arguments: list[str]) -> bool:
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark time-machine",
        description=__doc__,
        epilog="Other options go to `assay check`.",
        allow_abbrev=False,
    )
    parser.add_argument("--runtime", choices=PACKAGES, default="onnxruntime")
    parser.add_argument("--releases", type=lambda typed: typed.split(","), help="oldest first, as in 1.20,1.26,1.32")
    parser.add_argument(
        "--out", type=Path, default=Path("assay-out/time-machine"), help="keeps releases and their runs"
    )
    parser.add_argument(
        "--transformers", action="store_true", help="count ONNX Runtime's that the cases set off, instead"
    )
    parser.add_argument(
        "--nnsmith", type=int, metavar="SECONDS", help="instead, run NNSmith on each release for that much CPU time"
    )
    chosen, options = parser.parse_known_args(arguments)
    releases = [
        Release(chosen.runtime, version, chosen.out.resolve())
        for version in chosen.releases or RELEASES[chosen.runtime]
    ]
    for release in releases:
        release.install()
    if chosen.nnsmith:
        report_nnsmith(releases, chosen.nnsmith)
    elif chosen.transformers:
        for release in releases:
            fired, others = release.transformers(options)
            missed = ", ".join(sorted(others))
            print(f"{release.version}: {len(fired)} of {len(fired | others)} transformers; not {missed}")
    else:
        report_cures(releases, options)
    return True
