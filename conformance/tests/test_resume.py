"""A run that is cut short leaves valid files and no worker, and --resume completes it."""

import json
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest


def options(assay, out):
    backends = ["--backend", assay.planted("always-wrong/Tanh"), "--backend", "reference"]
    return ["check", *backends, "--op", "Tanh,Relu,Abs", "--suite", "layer,invalid", "--cases", 24, "--out", out]


def files(folder):
    """All but the pages, which the report decides, and the command, which names the folder."""
    paths = [folder / "results.jsonl", *(path for path in folder.glob("findings/**/*") if path.is_file())]
    report = json.loads((folder / "report.json").read_text())
    return {**report, "command": None}, {path.relative_to(folder): path.read_bytes() for path in paths}


def start(assay, *arguments):
    command = [assay.bin / "assay", *map(str, arguments)]
    return subprocess.Popen(command, cwd=assay.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def wait_until(holds, process):
    while process.poll() is None and not holds():
        time.sleep(0.001)


def has_bytes(path, count):
    return lambda: path.exists() and path.stat().st_size >= count


def workers_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink() == folder:
                found.append(process)
        except OSError:
            continue
    return found


def test_a_run_killed_at_random_points_gives_the_files_of_an_unbroken_one(assay):
    assay(*options(assay, "unbroken"), status=1)
    size = (assay.folder / "unbroken/results.jsonl").stat().st_size
    results = assay.folder / "in-pieces/results.jsonl"
    draw = random.Random(0)
    kills = 0
    for count in [0, 1, *sorted(draw.sample(range(size), 8))]:
        process = start(assay, *options(assay, "in-pieces"), "--resume", "--jobs", draw.choice([1, 2]))
        wait_until(has_bytes(results, count), process)
        process.kill()
        process.communicate()
        kills += process.returncode == -signal.SIGKILL
    assert kills > 0
    for _ in range(2):
        assay(*options(assay, "in-pieces"), "--resume", status=1)
        assert files(assay.folder / "in-pieces") == files(assay.folder / "unbroken")


def test_a_run_on_a_full_disk_can_be_resumed(assay):
    assay(*options(assay, "unbroken"), status=1)
    for most in (3000, 12_000, 30_000):
        done = assay(
            *options(assay, "in-pieces"),
            "--resume",
            status=3,
            preexec_fn=lambda most=most: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most)),
        )
        assert "cannot write" in done.stderr
        assert not assay.report("in-pieces")["complete"]
    assay(*options(assay, "in-pieces"), "--resume", status=1)
    assert files(assay.folder / "in-pieces") == files(assay.folder / "unbroken")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_hanging_run_with_a_partial_report(assay, sent):
    hanging = [
        "--backend",
        assay.planted("always-hangs/Relu"),
        "--op",
        "Add,Relu",
        "--suite",
        "layer",
        "--timeout",
        "1h",
    ]
    process = start(assay, "check", *hanging, "--jobs", 1)
    wait_until(has_bytes(assay.folder / "assay-out/results.jsonl", 1), process)
    assert workers_in(assay.folder)
    process.send_signal(sent)
    assert "--resume" in process.communicate(timeout=120)[1]
    assert process.returncode == 3
    report = assay.report()
    assert not report["complete"]
    assert sum(next(iter(report["summary"].values())).values()) == len(assay.results()) > 0
    assert workers_in(assay.folder) == []


def test_another_run_is_not_resumed(assay):
    plain = ["check", "--backend", "reference", "--op", "Abs", "--cases", 2]
    assay(*plain)
    before = files(assay.folder / "assay-out")
    assert "--seed was 0, and is now 1" in assay(*plain, "--seed", 1, "--resume", status=2).stderr
    assert "--dtype was not given" in assay(*plain, "--dtype", "f16", "--resume", status=2).stderr
    assert files(assay.folder / "assay-out") == before


@pytest.mark.parametrize("name", ["report.json", "results.jsonl", "report.md", "junit.xml"])
def test_a_file_that_is_not_assays_is_never_replaced(assay, name):
    (assay.folder / name).write_text('{"mine": 1}\n')
    assert name in assay("check", "--backend", "reference", "--op", "Abs", "--out", ".", status=2).stderr
    assert [(path.name, path.read_text()) for path in assay.folder.iterdir()] == [(name, '{"mine": 1}\n')]
