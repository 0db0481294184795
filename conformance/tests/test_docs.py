"""Every `assay` command in the README and the docs is run, with fewer cases, on files of the names that it uses.

Its exit status and what it prints are asserted.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    ROOT / "golden/README.md",
    *sorted((ROOT / "conformance").glob("**/README.md")),
    *sorted((ROOT / "docs").glob("*.md")),
]

MODEL = """g (int64[batch, 4] input_ids, float[batch, 4] mask) => (float[batch, 4] y) <float[1000] table = {TABLE}> {
  looked_up = Gather(table, input_ids)
  masked = Mul(looked_up, mask)
  y = Relu(masked)
}""".replace("TABLE", ",".join(map(str, range(1000))))
REFERENCE = "g (float[N, C] x) => (float[N, C] y) <float two = {2}> { y = Mul(x, two) }"
LAYER, KERNEL = re.findall(r"```(?:xml|c)\n(.*?)```", (ROOT / "docs/custom-layers.md").read_text(), re.S)

# A command exits 0 unless its comment says "exits N", or it is one of these, whose few cases meet a bug.
FINDS_A_BUG = [
    "assay check --backend onnxruntime",
    "assay check --backend onnxruntime --op LSTM",
    "assay check --backend onnxruntime --op Attention,GroupQueryAttention,MatMulNBits",
    "assay check --backend python:mine.py",
    "assay check --suite invalid --backend onnxruntime",
    "assay check --op LSTM --backend 'exec:assay audit --serve rnn-state-slice/LSTM'",
]
SUMMARY = r"^(\d+) findings?(?:, \d+ known,)? in (\d+) cases?, seed 0, [\d.]+ s\. Report: (.*)/report\.html$"
# The first entry that a command starts with says what it must print. A new kind of command needs a new entry.
PRINTS = {
    "assay check": [SUMMARY, r"^backend +pass +fail +crash"],
    "assay support": [SUMMARY, r"^Relu .*(verified|partial)"],
    "assay audit --no-faults": [r"^correct variant +checks +false alarms", r"^forward +[1-9]\d* +0 "],
    "assay audit": [r"^faults +caught", r"^trap +1\b", r"Results: assay-out/audit\.json$"],
    "assay export": [r"^Wrote [1-9]\d* cases to cases\."],
    "assay known": [r"^added ", r"^known\.json lists [1-9]\d* known failure"],
    "assay list layer.xml": [r"^Scale +SimpleGPU", r"kernel scale in layer\.cl"],
    "assay list rules": [r"^ *\S*axis_range"],
    "assay list": [r"^backends:", r"^operators:", r"^ *LSTM ", r"^rules:"],
    "assay report diff": [r"[Aa]gainst the (old report|baseline): \w+"],
    "assay report merge": [r"^Merged 4 shards, [1-9]"],
    "assay run": [r"^y +f32\[1,4\] +assay-out/run/output_0\.pb", r"^total +[\d.]+ +100\.0"],
}


def commands_of(page):
    """Each with the comment that follows it. scripts/tests/package_test.py runs those in fenced blocks."""
    text = page.read_text().replace("\\\n", "")
    return re.findall(r"^    (assay [^#\n]*)(.*)", text, re.M)


def shortened(command):
    command = re.sub(r" --(time|cases|checks) \S+|[][]", "", command)
    if command.startswith("assay export"):
        return f"{command} --cases 4"
    if command.startswith("assay audit"):
        return f"{command} --cases 20 --checks 100 --study 1 --fault gate-order-confused"
    if not command.startswith(("assay check", "assay support")) or "--case " in command:
        return command
    if "--op " in command or ".xml" in command:
        return f"{command} --cases 4"
    if "libmine.so" in command:  # The example plug-in has few operators.
        return f"{command} --cases 12 --op LeakyRelu --dtype f32 --suite layer"
    # ONNX Runtime has findings in the second.
    return f"{command} --cases 12 --op Relu,ReverseSequence"


@pytest.fixture
def shell(assay):
    folder = assay.folder
    for name, graph in (("model.onnx", MODEL), ("layer.onnx", REFERENCE), ("FOLDER/resnet18/model.onnx", MODEL)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        onnx.save(onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> {graph}'), folder / name)
    np.save(folder / "mask.npy", np.ones((2, 4), np.float32))
    (folder / "layer.xml").write_text(LAYER)
    (folder / "layer.cl").write_text(KERNEL)
    (folder / "mine.py").write_text("from onnxruntime.backend import prepare")
    shutil.copy(assay.bin / "libexample.so", folder / "libmine.so")
    shutil.copytree("/usr/share/libonnx-testdata/data/node/test_relu", folder / "path/to/onnx/test/folders/relu")
    (folder / "ssh").write_text('#!/bin/sh\nshift; exec "$@"')
    (folder / "ssh").chmod(0o755)
    for out in ("main-report", "assay-out"):
        assay("check", "--backend", "reference", "--op", "Relu", "--cases", 1, "--out", out)

    environment = {**os.environ, "PATH": f"{folder}:{assay.bin}:{os.environ['PATH']}"}
    return lambda line: subprocess.run(line, shell=True, cwd=folder, env=environment, capture_output=True, text=True)


def assert_it_printed_its_report(done, folder):
    findings, cases, out = re.search(SUMMARY, done.stdout, re.M).groups()
    report = json.loads((folder / out / "report.json").read_text())
    assert int(findings) == len(report["findings"])
    for counts in report["summary"].values():
        assert sum(counts.values()) == int(cases) > counts["unsupported"] + counts["inconclusive"]
    new = [finding["id"] for finding in report["findings"] if not finding["known"]]
    assert bool(new) == (done.returncode == 1)
    assert all(name in done.stdout for name in new)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands_of(page)], ids=lambda page: str(page.relative_to(ROOT))
)
def test_the_commands_of_a_page_run(assay, shell, page):
    for command, comment in commands_of(page):
        if "--resume" in command:
            shutil.rmtree(assay.folder / "assay-out")
        for shard in range(1, 5) if "--shard 1/4" in command else [1]:
            done = shell(shortened(command).replace("1/4", f"{shard}/4").replace("shard-1", f"shard-{shard}"))
            print(f"$ {command}\n{done.stdout}{done.stderr}")
            promised = re.search(r"exits (\d)", comment)
            assert done.returncode == int(promised[1] if promised else command.strip() in FINDS_A_BUG)
            for pattern in next(patterns for start, patterns in PRINTS.items() if command.startswith(start)):
                assert re.search(pattern, done.stdout, re.M), pattern
            if command.startswith(("assay check", "assay support")):
                assert_it_printed_its_report(done, assay.folder)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_links_of_a_page_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)# ]*)#?([^) ]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
