"""repro.py exits 1 while its bug is there and 0 once it is fixed, without Assay."""

import os
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
from switched import check, tensor, write_case


def run_script(script, bugs=""):
    environment = os.environ | {"BUGS": bugs, "PATH": ""}
    command = [sys.executable, "-B", script]
    return subprocess.run(command, cwd=script.parent, env=environment, capture_output=True, text=True, check=False)


def first_repro(assay):
    return assay.folder / "assay-out" / assay.report()["findings"][0]["repro"]


@pytest.mark.parametrize(
    ("bug", "x", "is_standalone"),
    [
        ("over-2", tensor(9), True),
        ("over-4096", tensor(5000), False),
        ("segv", tensor(2, dtype=np.float64), True),
        ("error", tensor(2, dtype=np.float64), True),
    ],
)
def test_a_script_tells_whether_the_bug_is_there(assay, bug, x, is_standalone):
    write_case(assay.folder / "case", x)
    check(assay, bug, "case", status=1)
    script = first_repro(assay) / "repro.py"
    assert (script.read_text().splitlines()[-1] in (first_repro(assay) / "issue.md").read_text()) == is_standalone
    if is_standalone:
        script = assay.folder / shutil.copy(script, assay.folder)
    failed, fixed = run_script(script, bug), run_script(script)
    assert (failed.returncode, fixed.returncode) == (1, 0), failed.stderr + fixed.stderr
    assert ("no kernel" if bug == "error" else "actual") in failed.stdout + failed.stderr


def test_a_script_runs_the_earlier_case_that_its_bug_needs(assay):
    write_case(assay.folder / "cases/a", tensor(11))
    write_case(assay.folder / "cases/b", tensor(12))
    check(assay, "after-11", "cases", status=1)
    script = first_repro(assay) / "repro.py"
    assert (run_script(script, "after-11").returncode, run_script(script).returncode) == (1, 0)


def test_names_stay_text_in_a_script(assay):
    name = "\"\"\"'\\\nopen('ran', 'w')\r#```"
    write_case(assay.folder / "case", tensor(3))
    model = onnx.load(assay.folder / "case/model.onnx")
    model.graph.node[0].name = model.graph.node[0].output[0] = model.graph.output[0].name = name
    onnx.save(model, assay.folder / "case/model.onnx")
    onnx.save_tensor(onnx.numpy_helper.from_array(-tensor(3)), assay.folder / "case/test_data_set_0/output_0.pb")
    check(assay, "always", "case", status=1)
    script = first_repro(assay) / "repro.py"
    assert (run_script(script, "always").returncode, run_script(script).returncode) == (1, 0)
    assert not (script.parent / "ran").exists()


@pytest.mark.parametrize(("backend", "op"), [("onnxruntime", "Where"), ("opencv", "Softplus")])
def test_a_script_shows_a_real_runtimes_bug(assay, backend, op):
    assay("check", "--backend", backend, "--op", op, "--suite", "layer", "--dtype", "f32", "--jobs", 1, status=1)
    done = run_script(first_repro(assay) / "repro.py")
    assert (done.returncode, done.stderr) == (1, "The bug is there.\n")
    assert assay.report()["backends"][backend]["version"] in (first_repro(assay) / "issue.md").read_text()
