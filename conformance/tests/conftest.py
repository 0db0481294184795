import json
import os
import subprocess
from pathlib import Path

import pytest


class Assay:
    """The command, run in a folder of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.bin = Path(os.environ["ASSAY_BIN"])

    def __call__(self, *arguments, status=0, **options):
        command = [self.bin / "assay", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def report(self, out="assay-out"):
        return json.loads((self.folder / out / "report.json").read_text())

    def results(self, out="assay-out"):
        return [json.loads(line) for line in (self.folder / out / "results.jsonl").read_text().splitlines()]

    def faulty(self, fault, *arguments, backend="", status=0):
        """Checks a worker that has this one of the audit's faults."""
        spec = f"{self.planted(fault)},name=faulty{backend}"
        return self("check", "--backend", spec, "--jobs", 1, *arguments, status=status)

    def planted(self, fault):
        """The SPEC of a worker that has this one of the audit's faults."""
        return f"exec:'{self.bin / 'assay'}' audit --serve {fault}"


@pytest.fixture
def assay(tmp_path):
    return Assay(tmp_path)
