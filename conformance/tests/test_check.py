"""The options, inputs and exit status of `assay check` and `assay list`."""

import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest

RELU = Path("/usr/share/libonnx-testdata/data/node/test_relu")
QUICK = ["--backend", "reference", "--suite", "layer"]


def ids(results):
    return [result["case"] for result in results]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--op", "LTSM"], "unknown operator 'LTSM'; did you mean LSTM?"),
        (["--op", "Rleu"], "did you mean Relu?"),
        (["--bakend", "reference"], "did you mean --backend?"),
        (["--backend", "onednn+opncl"], "did you mean opencl?"),
        (["--backend", "reference,layuot=nhwc"], "did you mean layout?"),
        (["--case", "layer/Lstmm/3"], "did you mean LSTM?"),
        (["--backend", "cuda"], "unknown backend 'cuda'"),
        (["--backend", "reference,lay=out"], "lay"),
        (["--backend", "reference", "--backend", "reference"], "name="),
        (["--dtype", "f8"], "unknown element type 'f8'"),
        (["--suite", "all"], "unknown suite 'all'"),
        (["--op", "Tanh", "--dtype", "bool", "--suite", "layer"], "no case matches"),
        (["--shard", "0/4"], "--shard 0/4"),
        (["--cases", "0"], "--cases"),
        (["--seed", "-1"], "--seed"),
        (["--time", "soon"], "--time"),
        (["--case", "layer/Relu"], "SUITE/OPERATOR/INDEX"),
        (["nowhere"], "nowhere: no such file"),
        (["."], "no folder in it holds a model.onnx"),
    ],
)
def test_bad_usage_exits_2_and_writes_nothing(assay, arguments, cause):
    assert cause in assay("check", *arguments, status=2).stderr
    assert list(assay.folder.iterdir()) == []


@pytest.mark.parametrize("file", ["model.onnx", "test_data_set_0/input_0.pb"])
def test_a_truncated_file_is_named(assay, file):
    shutil.copytree(RELU, assay.folder / "my case")
    broken = assay.folder / "my case" / file
    broken.write_bytes(broken.read_bytes()[:-9])
    assert f"my case/{file}: " in assay("check", "my case", status=2).stderr


def test_a_wrong_stored_output_fails_the_reference_alone(assay):
    shutil.copytree(RELU, assay.folder / "case")
    data = assay.folder / "case/test_data_set_0"
    shutil.copy(data / "input_0.pb", data / "output_0.pb")
    assay("check", "case", "--backend", "reference", "--backend", "onednn", status=1)
    assert [(r["status"], r["reason"]) for r in assay.results()] == [("fail", "stored-output"), ("pass", "")]


def test_filters_shards_and_reruns_leave_a_case_as_it_is(assay):
    assay("check", *QUICK, "--op", "gemm,SOFTMAX", "--cases", 20, "--seed", 5)
    whole = assay.results()
    assert len(whole) == 40

    for shard in (1, 2, 3):
        assay(
            "check", *QUICK, "--op", "Gemm,Softmax", "--cases", 20, "--seed", 5, "--shard", f"{shard}/3", "--out", "s"
        )
        assert assay.results("s") == whole[shard - 1 :: 3]

    assay("check", *QUICK, "--op", "Softmax", "--dtype", "F32", "--cases", 5, "--seed", 5, "--out", "few")
    assert assay.results("few") == [r for r in whole if (r["op"], r["dtype"]) == ("Softmax", "f32")][:5]

    assay("check", "--backend", "reference", "--case", whole[7]["case"], "--seed", 5, "--in-process")
    assert assay.results("assay-out/replay") == [whole[7]]
    assert assay.results() == whole

    first, second = whole[7]["case"], whole[2]["case"]
    assay("check", *QUICK, "--case", f"{first},{second}", "--case", first.lower(), "--seed", 5)
    assert assay.results("assay-out/replay") == [whole[7], whole[2]]

    assay("check", *QUICK, "--op", "Gemm,Softmax", "--cases", 20, "--seed", 6)
    assert ids(assay.results()) == ids(whole)
    assert assay.results() != whole


def test_a_timed_run_is_complete_when_its_time_is_up(assay):
    assay("check", *QUICK, "--op", "Relu", "--time", "300ms")
    assert assay.report()["complete"]
    assert ids(assay.results())[0] == "layer/Relu/0"


def test_a_backend_that_declines_everything_fails(assay):
    (assay.folder / "picky.py").write_text("def prepare(model, device):\n    raise ValueError('not today')\n")
    done = assay("check", "--backend", "python:picky.py", "--op", "Relu", "--cases", 3, status=1)
    assert "passed no valid case" in done.stderr
    valid = [r for r in assay.results() if r["suite"] != "invalid"]
    assert all(r["status"] == "unsupported" and "not today" in r["reason"] for r in valid)
    assert {r["status"] for r in assay.results() if r["suite"] == "invalid"} == {"pass"}
    assert assay.report()["support"]["python:picky.py"]["Relu"]["counts"]["pass"] == 0


def test_a_terminal_gets_a_progress_bar_and_a_log_does_not(assay):
    arguments = ["check", *QUICK, "--op", "Relu", "--cases", "5"]
    assert assay(*arguments).stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run([assay.bin / "assay", *arguments], cwd=assay.folder, stderr=terminal, check=True)
    assert b"] 1/5 cases, 0 findings" in os.read(screen, 4096)


def test_list_shows_every_topic(assay):
    listed = assay("list").stdout
    for entry in ("onnxruntime", "SpaceToBatchNd", "space_to_batch.block_divides", "lstm.zero_steps", "devices:"):
        assert entry in listed
    assert "lstm.zero_steps" not in assay("list", "Rules").stdout
