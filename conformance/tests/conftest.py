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

    def faulty(self, faults, *arguments, backend="", version="1.0", status=0):
        """Checks faulty_backend.py with these faults."""
        spec = f"python:{Path(__file__).parent / 'faulty_backend.py'},name=faulty{backend}"
        environment = {**os.environ, "FAULTS": faults, "FAULTY_VERSION": version, "PYTHONDONTWRITEBYTECODE": "1"}
        return self("check", "--backend", spec, "--jobs", 1, *arguments, status=status, env=environment)

    def planted(self, fault):
        return f"exec:'{self.bin / 'planted-worker'}' {fault}"


@pytest.fixture
def assay(tmp_path):
    return Assay(tmp_path)
