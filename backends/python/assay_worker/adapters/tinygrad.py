"""tinygrad[,device=...], through its ONNX runner."""

import importlib.metadata
import os
from typing import Any

import onnx

from assay_worker.adapters.array_runtime import ArrayRuntime, require_types
from assay_worker.adapters.python import Run
from assay_worker.runtime import AdapterError, Runtime, explain


def open_runtime(_argument: str, device: str = "CPU") -> Runtime:
    os.environ["DEV"] = device.upper()  # tinygrad reads it when it is imported.
    from tinygrad import Tensor
    from tinygrad.nn.onnx import OnnxRunner

    try:
        (Tensor([1.0]) + 1).numpy()
    except Exception as error:  # Such as a missing compiler, which would otherwise fail every case.
        raise AdapterError(f"tinygrad cannot compute on device={device}: {explain(error)}") from error

    def load(model: onnx.ModelProto) -> Run:
        require_types(model.graph, "tinygrad", lambda dtype: dtype.name != "bfloat16")
        runner = OnnxRunner(Tensor(model.SerializeToString()))

        def run(arrays: list[Any]) -> list[Any]:
            return [y.numpy() for y in runner(dict(zip(runner.graph_inputs, arrays, strict=True))).values()]

        return run

    runtime = ArrayRuntime("tinygrad", importlib.metadata.version("tinygrad"), load)
    runtime.description["device"] = device.upper()
    runtime.description["seconds_per_case"] = "0.25"
    return runtime
