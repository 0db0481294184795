"""NNSmith on ONNX Runtime.

`fuzz FOLDER SECONDS SEED` runs its own loop for that much CPU time, and prints its cases per CPU-second.
`replay FOLDER` prints the reports of the runs in that folder whose cases now pass.
"""

import contextlib
import sys
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import onnx
import torch
from hydra import compose, initialize_config_module
from nnsmith.backends import BackendFactory
from nnsmith.cli import fuzz
from nnsmith.error import InternalError
from nnsmith.materialize import Model, TestCase

SETTINGS = {
    "model.type": "onnx",
    "backend.type": "onnxruntime",
    "mgen.max_nodes": 5,
    "mgen.max_elem_per_tensor": 2048,
    "fuzz.time": "1s",
}


def run_loop(folder: str, seconds: float, seed: str) -> None:
    with initialize_config_module("nnsmith.config", version_base=None):
        settings = SETTINGS | {"fuzz.root": folder, "fuzz.seed": seed}
        loop = fuzz.FuzzingLoop(compose("main", [f"{key}={value}" for key, value in settings.items()]))
    fuzz.time = SimpleNamespace(time=time.process_time)
    start = time.process_time()
    while time.process_time() < start + seconds:
        with contextlib.suppress(InternalError):  # Its generator now and then fails one of its own assertions.
            loop.run()
    if loop.status.n_testcases == 0:
        raise SystemExit("NNSmith made no case")
    print(loop.status.n_testcases / (time.process_time() - start))


def replay(folder: str) -> None:
    model_type = Model.init("onnx", backend_target="cpu")
    factory = BackendFactory.init("onnxruntime", target="cpu", optmax=True)
    for report in sorted(Path(folder).glob("*/bug-*")):
        if factory.verify_testcase(TestCase.load(model_type, str(report))) is None:
            print(report)


torch.set_num_threads(1)
# NNSmith 0.1 was written for PyTorch's older, faster exporter, and for an ONNX that had this function.
torch.onnx.export = partial(torch.onnx.export, dynamo=False)
vars(onnx)["_serialize"] = onnx.ModelProto.SerializeToString
if sys.argv[1] == "fuzz":
    run_loop(sys.argv[2], float(sys.argv[3]), sys.argv[4])
else:
    replay(sys.argv[2])
