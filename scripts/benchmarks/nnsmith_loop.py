"""Runs NNSmith's own fuzzing loop on ONNX Runtime, and prints its cases per CPU-second, start-up aside."""

import time
from functools import partial

import onnx
import torch
from hydra import compose, initialize_config_module
from nnsmith.cli.fuzz import FuzzingLoop

SETTINGS = {
    "model.type": "onnx",
    "backend.type": "onnxruntime",
    "mgen.max_nodes": 5,
    "mgen.max_elem_per_tensor": 2048,
    "fuzz.root": "report",
    "fuzz.seed": 1,
    "fuzz.time": "20s",
}

torch.set_num_threads(1)
# NNSmith 0.1 was written for PyTorch's older, faster exporter, and for an ONNX that had this function.
torch.onnx.export = partial(torch.onnx.export, dynamo=False)
vars(onnx)["_serialize"] = onnx.ModelProto.SerializeToString
with initialize_config_module("nnsmith.config", version_base=None):
    loop = FuzzingLoop(compose("main", [f"{key}={value}" for key, value in SETTINGS.items()]))
start = time.process_time()
loop.run()
if loop.status.n_testcases == 0:
    raise SystemExit("NNSmith made no case")
print(loop.status.n_testcases / (time.process_time() - start))
