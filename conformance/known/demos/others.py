"""Runs a model on OpenCV and on OpenVINO."""

import io
import sys
from typing import Any

import cv2
import numpy as np
import onnx
from show import Feeds

sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]  # It sends usage data when it is imported.

import openvino  # noqa: E402

__all__ = ["openvino", "run_opencv", "run_openvino"]


def run_opencv(model: onnx.ModelProto, feeds: Feeds) -> Any:
    cv2.setNumThreads(1)
    net = cv2.dnn.readNetFromONNX(np.frombuffer(model.SerializeToString(), np.uint8))
    for name, value in feeds.items():
        net.setInput(value, name)
    return net.forward([output.name for output in model.graph.output])[0]


def run_openvino(model: onnx.ModelProto, feeds: Feeds) -> Any:
    core = openvino.Core()
    settings = {"INFERENCE_PRECISION_HINT": "f32", "EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_NUM_THREADS": "1"}
    return core.compile_model(core.read_model(io.BytesIO(model.SerializeToString())), "CPU", settings)(feeds)[0]
