"""The page, the scripts and the known-failure files under docs/ tell of the same bugs."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
RUNTIMES = {"onnxruntime": "ONNX Runtime", "opencv": "OpenCV", "openvino": "OpenVINO"}


@pytest.mark.parametrize(("runtime", "title"), RUNTIMES.items())
def test_each_listed_bug_has_a_script_and_each_known_failure_a_listed_bug(runtime, title):
    section = (DOCS / "runtimes.md").read_text().split(f"\n### {title} ")[1].split("\n#")[0]
    listed = set(re.findall(r"^\| `([a-z0-9-]+)`", section, re.M))
    assert listed == set(re.findall(r'"([a-z0-9-]+)": Bug', (DOCS / f"bugs/{runtime}_bugs.py").read_text()))
    (known,) = DOCS.glob(f"bugs/{runtime}-*.json")
    reasons = "\n".join(entry["because"] for entry in json.loads(known.read_text())["known"])
    assert set() < set(re.findall(r"The bug ([a-z0-9-]+)", reasons)) <= listed


def test_a_script_shows_its_bug_and_the_known_file_covers_it(assay):
    for module in ("onnxruntime", "cv2"):
        pytest.importorskip(module)
    done = subprocess.run(
        [sys.executable, "-B", DOCS / "bugs/opencv_bugs.py", "gelu-tanh"], capture_output=True, text=True, check=True
    )
    assert done.stdout.endswith("as from onnx.reference, ONNX Runtime\n")

    check = ["check", "--backend", "opencv", "--op", "Gelu", "--suite", "layer", "--cases", 20, "--jobs", 1]
    assay(*check, status=1)
    assay(*check, "--known", DOCS / "bugs/opencv-4.13.json")
