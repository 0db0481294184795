"""onednn against ONNX Runtime on the same threads: LSTM, and ResNet-18 if $ASSAY_MODELS has it"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime

from benchmarks.comparison import Comparison, UnavailableError
from benchmarks.timing import time_call, time_engine

LAYERS = [f"LSTM/{size}/{lengths}" for size in ("1x256", "32x256") for lengths in ("static", "ragged")]


def time_peer(saved: Path) -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(saved / "model.onnx", options)
    feeds = {given.name: np.load(saved / f"input_{i}.npy") for i, given in enumerate(session.get_inputs())}
    return time_call(lambda: session.run(None, feeds))


def compare(work: str, name: str, models: list[Path]) -> Comparison:
    with tempfile.TemporaryDirectory() as folder:
        ours = time_engine("onednn", [name], models, Path(folder))[name]
        return Comparison(work, ours.ms, "ONNX Runtime", time_peer(Path(folder, name)))


def run() -> Iterator[Comparison]:
    for name in LAYERS:
        yield compare(name, name, [])
    resnet = Path(os.environ.get("ASSAY_MODELS", ""), "resnet18/model.onnx")
    if not resnet.is_file():
        raise UnavailableError("for ResNet-18, set ASSAY_MODELS to the folder that scripts/export_models.py wrote")
    yield compare("ResNet-18, batch 1", "model/model", [resnet])
