"""findings per bug, and bugs lost, when real bugs are checked together; ASSAY_REAL_BUGS names a folder of others"""

import base64
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from benchmarks.comparison import BenchmarkError, Comparison, UnavailableError

KNOWN = Path(__file__).parents[3] / "conformance/known"
PACKAGES = {"onnxruntime": "onnxruntime", "opencv": "opencv-python-headless", "openvino": "openvino"}
Json = dict[str, Any]
Labels = dict[Path, str]  # The bug that each test folder shows.


def check(folders: list[Path], backend: str, out: Path) -> tuple[list[Json], list[Json]]:
    """The findings, and the results that belong to one."""
    command = [Path(os.environ["ASSAY_BIN"], "assay"), "check", *folders, "--backend", backend, "--out", out]
    done = subprocess.run([*map(str, command), "--jobs", "1"], capture_output=True, text=True, check=False)
    if not (out / "report.json").exists():
        raise BenchmarkError(done.stderr.strip())
    results = map(json.loads, (out / "results.jsonl").read_text().splitlines())
    return json.loads((out / "report.json").read_text())["findings"], [row for row in results if "finding" in row]


def measure(title: str, labels: Labels, backend: str) -> None:
    """A bug is kept if a finding was made from one of its cases, and that finding's repro fails."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        findings, failures = check(list(labels), backend, out)
        # Those met on the way may be bugs that no folder is labelled with.
        own = [finding for finding in findings if not finding.get("met_while_shrinking")]
        repros = [out / finding["repro"] for finding in own]
        replayed = {Path(row["path"]) for row in check(repros, backend, Path(scratch, "again"))[1]} if own else set()
    bugs = {labels[Path(row["path"])] for row in failures}
    if not bugs:
        print(f"{title}: none of the {len(labels)} cases fails\n", flush=True)
        return
    kept = [labels[Path(finding["first_path"])] for finding in own if out / finding["repro"] in replayed]
    lost = sorted(bugs.difference(kept))
    repeated = [f"{bug} ({kept.count(bug)})" for bug in sorted(bugs) if kept.count(bug) > 1]
    print(f"{title}: {len(failures)} failing cases of {len(bugs)} bugs gave {len(own)} findings")
    print(f"  findings per bug  {len(own) / len(bugs):.2f}  {', '.join(repeated)}")
    print(f"  bugs lost         {len(lost)}  {', '.join(lost)}")
    print(f"  met on the way    {len(findings) - len(own)}\n", flush=True)


def write_repros(known_file: Path, into: Path) -> Labels:
    """Of the entries that name their bug, fail in every run, and need no earlier case and no option."""
    labels = {}
    for number, entry in enumerate(json.loads(known_file.read_text())["known"]):
        bug = re.match(r"The bug ([a-z0-9-]+)", entry["because"])
        if not bug or entry.get("flaky") or entry.get("options") or len(entry.get("repro", [])) != 1:
            continue
        folder = into / f"{number:03}-{bug[1]}"
        folder.mkdir()
        (folder / "model.onnx").write_bytes(base64.b64decode(entry["repro"][0]["model"]))
        for index, inputs in enumerate(entry["repro"][0]["inputs"]):
            (folder / f"test_data_set_{index}").mkdir()
            for position, tensor in enumerate(inputs):
                (folder / f"test_data_set_{index}/input_{position}.pb").write_bytes(base64.b64decode(tensor))
        labels[folder] = bug[1]
    return labels


def known_files() -> Iterator[tuple[str, Path]]:
    """For the installed version of each runtime."""
    for runtime, package in PACKAGES.items():
        try:
            version = ".".join(metadata.version(package).split(".")[:2])
        except metadata.PackageNotFoundError:
            continue
        if (path := KNOWN / runtime / f"{version}.json").exists():
            yield runtime, path


def run() -> list[Comparison]:
    """There is no peer, so it prints its own figures."""
    if given := os.environ.get("ASSAY_REAL_BUGS"):
        folders = sorted(path.parent for path in Path(given).resolve().glob("*/model.onnx"))
        if not folders:
            raise BenchmarkError(f"ASSAY_REAL_BUGS: {given} holds no ONNX test folder")
        backend = os.environ.get("ASSAY_BACKEND", "onnxruntime")
        measure(f"{given} on {backend}", {folder: folder.name for folder in folders}, backend)
        return []
    files = list(known_files())
    if not files:
        raise UnavailableError("no installed runtime has a version with a known-failure file")
    for runtime, path in files:
        with tempfile.TemporaryDirectory() as scratch:
            measure(f"{runtime} {path.stem}", write_repros(path, Path(scratch)), runtime)
    return []
