"""Neither --resume nor a merge vouches for the results of something that has changed since."""

import json
import shutil

import onnx
import pytest
from switched import BACKEND, check, tensor, write_cases

WRAPPER = """
def prepare(model, device):
    from parts import kernels
    return kernels.prepare(model, device)
"""


@pytest.fixture
def project(assay):
    """A backend that imports its kernels late, from a package beside it."""
    (assay.folder / "parts").mkdir()
    shutil.copy(BACKEND, assay.folder / "parts/kernels.py")
    (assay.folder / "mine.py").write_text(WRAPPER)
    (assay.folder / "unrelated.py").write_text("")
    write_cases(assay.folder / "cases", [tensor(3), tensor(4)])
    return assay


def append(path, text="\n# An edit.\n"):
    with path.open("a") as file:
        file.write(text)


@pytest.mark.parametrize("backend", ["mine.py", "mine"])
def test_a_python_backend_and_what_it_imports(project, backend):
    def resume(status):
        return check(project, "", "cases", "--resume", status=status, backend=backend).stderr

    resume(0)
    append(project.folder / "unrelated.py")
    resume(0)
    append(project.folder / "parts/kernels.py")
    assert "parts/kernels.py, a file of the backend mine" in resume(2)


def test_the_program_behind_a_script(assay):
    shutil.copy(assay.bin / "assay", assay.folder / "worker")
    (assay.folder / "start.sh").write_text("exec ./worker audit --serve always-wrong/Tanh\n")
    command = ["check", "--backend", "exec:sh start.sh", "--op", "Abs", "--suite", "layer", "--cases", 2, "--resume"]
    assay(*command)
    append(assay.folder / "worker")
    assert "worker, a file of the backend" in assay(*command, status=2).stderr


def test_a_change_that_no_file_shows(project):
    check(project, "", "cases", "--resume", status=0)
    assert (
        "cases/00 passed, and its status is now fail" in check(project, "always", "cases", "--resume", status=2).stderr
    )


def test_the_data_of_a_test_folder_and_an_input_file(project):
    def resume(*arguments, status=0):
        return project("check", *arguments, "--backend", "reference", "--resume", status=status).stderr

    data = "cases/01/test_data_set_0/input_0.pb"
    runs = {"cases/01/model.onnx": ["cases"], data: ["cases/01/model.onnx", "--input", f"x={data}", "--out", "other"]}
    for arguments in runs.values():
        resume(*arguments)
    onnx.save_tensor(onnx.numpy_helper.from_array(tensor(4, step=2)), project.folder / data)
    for arguments in runs.values():
        assert "the input cases/01/" in resume(*arguments, status=2)


def test_known_failures_and_assays_own_build(project):
    check(project, "always", "cases", "--resume", status=1)
    project("known", "known.json", "--because", "Later")
    assert (
        "the known failures of known.json"
        in check(project, "always", "cases", "--resume", "--known", "known.json", status=2).stderr
    )

    report = project.report()
    del report["fingerprints"]
    (project.folder / "assay-out/report.json").write_text(json.dumps(report))
    assert "Assay's build" in check(project, "always", "cases", "--resume", status=2).stderr


def test_shards_of_different_backends_are_not_merged(project):
    check(project, "", "cases", "--shard", "1/2", "--out", "a", status=0, backend="mine.py")
    append(project.folder / "mine.py")
    check(project, "", "cases", "--shard", "2/2", "--out", "b", status=0, backend="mine.py")
    assert "they differ in mine.py" in project("report", "merge", "a", "b", "--out", "all", status=2).stderr
