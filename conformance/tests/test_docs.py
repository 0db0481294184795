"""Every `assay` command in the README and the docs is run, with fewer cases, on files of the names that it uses."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "golden/README.md", *sorted((ROOT / "docs").glob("*.md"))]

MODEL = """g (int64[batch, 4] input_ids, float[batch, 4] mask) => (float[batch, 4] y) <float[1000] table = {TABLE}> {
  looked_up = Gather(table, input_ids)
  masked = Mul(looked_up, mask)
  y = Relu(masked)
}""".replace("TABLE", ",".join(map(str, range(1000))))
REFERENCE = "g (float[N, C] x) => (float[N, C] y) <float two = {2}> { y = Mul(x, two) }"
LAYER = """<CustomLayer name="Scale" type="SimpleGPU" version="1">
  <Kernel entry="scale"><Source filename="layer.cl"/><Define name="K" type="float" param="k"/></Kernel>
  <Buffers>
    <Tensor arg-index="0" type="input" port-index="0"/><Tensor arg-index="1" type="output" port-index="0"/>
  </Buffers>
</CustomLayer>"""
KERNEL = """__kernel void scale(__global const float* x, __global float* y) {
  y[get_global_id(0)] = K * x[get_global_id(0)];
}"""


def commands_of(page):
    """Each with the comment that follows it. scripts/tests/package_test.py runs those in fenced blocks."""
    text = page.read_text().replace("\\\n", "")
    return re.findall(r"^    (assay [^#\n]*)(.*)", text, re.M)


def shortened(command):
    command = re.sub(r" --(time|cases|checks) \S+|[][]", "", command)
    if command.startswith("assay audit"):
        return f"{command} --cases 20 --checks 100 --study 1 --fault gate-order-confused"
    if not command.startswith(("assay check", "assay support")) or "--case " in command:
        return command
    if "--op " in command or ".xml" in command:
        return f"{command} --cases 4"
    # ONNX Runtime has a bug in the second.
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
    (folder / "docs").symlink_to(ROOT / "docs")
    (folder / "ssh").write_text('#!/bin/sh\nshift; exec "$@"')
    (folder / "ssh").chmod(0o755)
    for out in ("main-report", "assay-out"):
        assay("check", "--backend", "reference", "--op", "Relu", "--cases", 1, "--out", out)

    environment = {**os.environ, "PATH": f"{folder}:{assay.bin}:{os.environ['PATH']}"}
    return lambda line: subprocess.run(line, shell=True, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands_of(page)], ids=lambda page: str(page.relative_to(ROOT))
)
def test_the_commands_of_a_page_run(assay, shell, page):
    for command, comment in commands_of(page):
        if "--resume" in command:
            shutil.rmtree(assay.folder / "assay-out")
        for shard in range(1, 5) if "--shard 1/4" in command else [1]:
            done = shell(shortened(command).replace("1/4", f"{shard}/4").replace("shard-1", f"shard-{shard}"))
            # Status 1 is a finding, and other people's runtimes have some.
            promised = re.search(r"exits (\d)", comment)
            assert done.returncode in ([int(promised[1])] if promised else [0, 1]), command + done.stdout + done.stderr
            assert done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_links_of_a_page_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)# ]*)#?([^) ]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
