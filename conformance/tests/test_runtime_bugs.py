"""The page, the scripts and the known-failure files in conformance/known/ tell of the same bugs."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

KNOWN = Path(__file__).parents[1] / "known"
RUNTIMES = {"onnxruntime": "ONNX Runtime", "opencv": "OpenCV", "openvino": "OpenVINO"}


@pytest.mark.parametrize(("runtime", "title"), RUNTIMES.items())
def test_each_listed_bug_has_a_script_and_each_known_failure_a_listed_bug(runtime, title):
    section = (KNOWN / "README.md").read_text().split(f"\n## {title} ")[1].split("\n#")[0]
    listed = set(re.findall(r"^\| `([a-z0-9-]+)`", section, re.M))
    listed |= set(re.findall(r"`([a-z0-9-]+)`", section.partition("now give the right result")[2].split("\n\n")[0]))
    scripted = set(re.findall(r'"([a-z0-9-]+)": Bug', (KNOWN / f"demos/{runtime}_bugs.py").read_text()))
    files = KNOWN.glob(f"{runtime}/*.json")
    reasons = "\n".join(entry["because"] for file in files for entry in json.loads(file.read_text())["known"])
    with_entry = set(re.findall(r"The bug ([a-z0-9-]+)", reasons))
    assert with_entry
    assert listed == scripted | with_entry


def test_a_script_shows_its_bug_and_a_known_file_covers_another(assay):
    for module in ("onnxruntime", "cv2", "openvino"):
        pytest.importorskip(module)
    script = assay.bin.parent / "share/assay/known/demos/onnxruntime_bugs.py"
    done = subprocess.run(
        [sys.executable, "-B", script, "transpose-matmul-vector"], capture_output=True, text=True, check=True
    )
    assert "as from onnx.reference, no optimiser" in done.stdout

    check = ["check", "--backend", "opencv", "--op", "Softplus", "--suite", "layer", "--dtype", "f32", "--jobs", 1]
    assay(*check, status=1)
    (assay.folder / "OpenCV").mkdir()  # Such as its sources.
    assert assay(*check, "--known", "OpenCV").stderr == ""
    assert {finding["known"] for finding in assay.report()["findings"]} == {True}


RIGHT = ("check", "--op", "Relu", "--suite", "layer", "--dtype", "f32", "--cases", 2, "--jobs", 1)


def test_a_version_without_shipped_entries_is_named(assay, monkeypatch):
    pytest.importorskip("onnxruntime")
    (assay.folder / "sitecustomize.py").write_text("import onnxruntime\nonnxruntime.__version__ = '0.9.0'\n")
    monkeypatch.setenv("PYTHONPATH", str(assay.folder))
    note = assay(*RIGHT, "--backend", "onnxruntime", "--known", "onnxruntime").stderr
    assert "ships no known failures for onnxruntime 0.9.0" in note
    assert "1.32.0" in note


def test_a_runtimes_name_is_never_confused_with_a_file(assay):
    check = [*RIGHT, "--backend", "reference", "--known"]
    assert "no backend of this run is onnxruntime" in assay(*check, "onnxruntime").stderr
    assert "only for onnxruntime, opencv, openvino" in assay(*check, "onnxruntim", status=2).stderr
    for name in "onnxruntime", "mine":
        (assay.folder / name).write_text('{"schema_version": 1, "known": []}')
    assert "Write ./onnxruntime for the file" in assay(*check, "onnxruntime", status=2).stderr
    assert assay(*check, "./onnxruntime", "--known", "mine").stderr == ""
