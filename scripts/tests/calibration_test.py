"""scripts/benchmark calibration."""

import json
import os
import subprocess
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[1] / "benchmark"
OPTIONAL_MODULES = ["onnx", "onnxruntime", "openvino", "cv2", "torch", "tract", "MNN", "tinygrad", "iree"]


def calibrate(folder, *arguments, status=0):
    """On a machine that has no optional backend."""
    (folder / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({OPTIONAL_MODULES}))")
    command = [SCRIPT, "calibration", "--op", "Tanh,Identity", "--cases", "10", "--jobs", "1", *arguments]
    environment = os.environ | {"PYTHONPATH": str(folder)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def rows(output):
    headings, _, *others = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in output.splitlines() if line.startswith("|")
    )
    return {cells[0].split()[0]: dict(zip(headings, cells, strict=True)) for cells in others}


def test_a_row_agrees_with_the_results_and_a_missing_backend_is_skipped_visibly(tmp_path):
    output = calibrate(tmp_path, "--out", "kept")
    assert "Skipped torch: " in output
    assert "pip install torch" in output

    results = [json.loads(line) for line in (tmp_path / "kept/onednn/results.jsonl").read_text().splitlines()]
    right = [result for result in results if result["status"] == "pass"]
    most = max(result.get("budget_used", 0) for result in right)
    row = rows(output)["onednn"]
    assert (row["Cases"], row["standard"], row["Wrong values"]) == ("20", str(len(right)), "0")
    assert (row["Most"], row["Closest"]) == (f"{most:.2f}", f"Tanh {most:.2f}")
    assert 0 < float(row["Budget used: median"]) <= float(row["99%"]) <= float(row["Most"])


def test_a_backend_that_was_named_must_be_at_hand(tmp_path):
    output = calibrate(tmp_path, "--backend", "reference", "--backend", "tract", status=1)
    assert "Failed tract: " in output
    assert list(rows(output)) == ["reference"]
