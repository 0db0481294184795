"""A backend is not blamed for a lost device, a paused machine or a limit of Assay's, and no case is skipped for one."""

import os
import signal
import subprocess
import time

import pytest

pytest.importorskip("onnx")

# A right Neg. Each test adds a statement to prepare() or run().
BACKEND = """
import os, pathlib, signal, time, types
import numpy as np

prepared = runs = 0
is_broken = False

def first_time(name):
    path = pathlib.Path(name)
    return not path.exists() and path.touch() is None

def prepare(model, device):
    global prepared, is_broken
    prepared += 1
    shape = [axis.dim_value for axis in model.graph.input[0].type.tensor_type.shape.dim]
    {in_prepare}
    return types.SimpleNamespace(run=run)

def run(inputs):
    global runs, is_broken
    runs += 1
    x = inputs[0]
    {in_run}
    return [np.array(-x)]
"""
CASES = ["--suite", "layer", "--op", "Neg", "--dtype", "f32", "--jobs", "1"]
LOSE_FOR_GOOD = "prepared > 2 and first_time('lost'); assert not os.path.exists('lost')"


def backend(assay, in_prepare="pass", in_run="pass"):
    (assay.folder / "neg.py").write_text(BACKEND.format(in_prepare=in_prepare, in_run=in_run))
    return "python:neg.py"


def check(assay, *arguments, cases=6, status=0, **faults):
    return assay("check", "--backend", backend(assay, **faults), *CASES, "--cases", cases, *arguments, status=status)


def statuses(assay):
    return [result["status"] for result in assay.results()]


def save_cases(assay, *sizes):
    """Cases of Neg that run in this order, and that the backend can tell apart by their sizes."""
    import numpy as np
    import onnx.parser

    for index, size in enumerate(sizes):
        folder = assay.folder / f"cases/{index}/test_data_set_0"
        folder.mkdir(parents=True)
        graph = f"g (float[{size}] x) => (float[{size}] y) {{ y = Neg(x) }}"
        model = onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 21]>' + graph)
        onnx.save(model, folder.parent / "model.onnx")
        onnx.save_tensor(onnx.numpy_helper.from_array(np.ones(size, np.float32), "x"), folder / "input_0.pb")
    return ["cases", "--jobs", 1]


@pytest.mark.parametrize("stage", ["in_prepare", "in_run"])
def test_a_worker_that_loses_its_device_is_replaced(assay, stage):
    assert "gets a new worker" in check(assay, **{stage: "assert prepared <= 4"}).stderr
    assert statuses(assay) == ["pass"] * 6


@pytest.mark.parametrize(
    "fault",
    [
        {"in_prepare": LOSE_FOR_GOOD},
        {"in_run": LOSE_FOR_GOOD},
        {"in_prepare": "prepared > 2 and first_time('lost'); os.path.exists('lost') and os.abort()"},
    ],
)
def test_a_device_that_stays_lost_makes_the_run_incomplete_even_in_its_last_case(assay, fault):
    done = check(assay, cases=3, status=3, **fault)
    assert "its device may be lost" in done.stdout + done.stderr
    assert statuses(assay) == ["pass"] * 2


def test_a_model_that_makes_a_backend_refuse_everything_costs_only_itself(assay):
    spec = backend(assay, in_prepare="is_broken |= shape == [3]; assert not is_broken")
    assay("check", *save_cases(assay, 1, 3, 2, 4), "--backend", spec)
    assert statuses(assay) == ["pass", "unsupported", "pass", "pass"]


def test_a_model_that_makes_later_runs_fail_is_the_backends_bug(assay):
    spec = backend(assay, in_prepare="is_broken |= shape == [3]", in_run="assert x.size == 3 or not is_broken")
    assay("check", *save_cases(assay, 1, 3, 2, 4), "--backend", spec, status=1)
    assert statuses(assay) == ["pass", "pass", "fail", "pass"]


def test_honest_refusals_and_errors_cost_no_worker(assay):
    spec = backend(assay, in_prepare="assert shape != [3]", in_run="print('noted', x.size); assert x.size != 2")
    done = assay("check", *save_cases(assay, 3, 1, 3, 2, 4), "--backend", spec, status=1)
    assert statuses(assay) == ["unsupported", "pass", "unsupported", "fail", "pass"]
    assert assay.results()[3]["detail"].endswith("noted 2")
    assert "new worker" not in done.stderr


@pytest.mark.parametrize(
    ("stage", "name"), [("in_prepare", "SIGKILL"), ("in_run", "SIGTERM"), ("in_run", "SIGINT"), ("in_run", "SIGSTOP")]
)
def test_one_signal_from_outside_is_no_finding(assay, stage, name):
    fault = f"prepared == 2 and first_time('sent') and os.kill(os.getpid(), signal.{name})"
    assert "a new one takes over" in check(assay, "--timeout", "1s", cases=3, **{stage: fault}).stderr
    assert statuses(assay) == ["pass"] * 3


def test_a_case_that_gets_its_worker_killed_every_time_is_a_crash(assay):
    spec = backend(assay, in_run="x.size == 1 and os.kill(os.getpid(), signal.SIGKILL)")
    assay("check", *save_cases(assay, 1), "--backend", spec, status=1)
    assert statuses(assay) == ["crash"]


def test_a_pause_of_the_whole_machine_is_no_timeout(assay):
    # The worker waits for the test, so the pause surely falls into a run.
    wait = "first_time('running') and pathlib.Path('pid').write_text(str(os.getpid()))\n"
    wait += "    while not os.path.exists('resumed'): time.sleep(0.01)"
    command = [assay.bin / "assay", "check", "--backend", backend(assay, in_run=wait), *CASES, "--cases", "1"]
    with subprocess.Popen([*command, "--timeout", "2s"], cwd=assay.folder, stderr=subprocess.PIPE) as process:
        pid = assay.folder / "pid"
        while process.poll() is None and not (pid.exists() and pid.read_text()):
            time.sleep(0.01)
        both = [process.pid, int(pid.read_text())]
        for each in both:
            os.kill(each, signal.SIGSTOP)
        time.sleep(2.5)
        os.kill(both[0], signal.SIGCONT)
        time.sleep(0.1)
        (assay.folder / "resumed").touch()
        os.kill(both[1], signal.SIGCONT)
        assert b"takes over" not in process.communicate()[1]
    assert (process.returncode, statuses(assay)) == (0, ["pass"])


@pytest.mark.parametrize(
    "output", ["np.broadcast_to(np.float32(0), (1 << 20, 1 << 20))", "np.empty((0, 1 << 29, 1 << 29), np.float32)"]
)
def test_a_wrong_shape_is_a_wrong_shape_however_large(assay, output):
    assay("check", *save_cases(assay, 1), "--backend", backend(assay, in_run=f"return [{output}]"), status=1)
    assert [(result["status"], result["reason"]) for result in assay.results()] == [("fail", "shape")]


def test_a_wrong_minus_one_is_a_wrong_value_where_nothing_poisoned_the_output(assay):
    spec = backend(assay, in_run="return [np.full_like(x, -1)]")
    assay("check", "--backend", spec, "--suite", "layer", "--op", "Neg", "--dtype", "i32", "--cases", 4, status=1)
    assert {result["reason"] for result in assay.results() if result["status"] == "fail"} == {"value"}


def test_an_error_in_assays_own_python_worker_is_not_the_backends(assay):
    sabotage = "import assay_worker.arrays; assay_worker.arrays.DTYPES.clear()"
    assay("check", *save_cases(assay, 1), "--backend", backend(assay, in_prepare=sabotage), status=3)
    (result,) = assay.results()
    assert result["status"] == "inconclusive"
    assert "Assay's Python worker failed" in result["reason"]


def test_an_empty_output_past_assays_limits_is_no_crash_of_onnxruntime(assay):
    pytest.importorskip("onnxruntime")
    assay("check", "--backend", "onnxruntime", "--suite", "invalid", "--op", "Add", "--jobs", 1)
    assert any(
        result["reason"] == "add.size_overflow" for result in assay.results() if result["status"] == "convention"
    )
