"""ONNX Runtime with the faults that $FAULTS names, behind ONNX's backend interface."""

import os
import signal
from typing import Any

import numpy as np
import onnx
import onnxruntime

__version__ = os.environ.get("FAULTY_VERSION", "1.0")
FAULTS = os.environ.get("FAULTS", "").split()

alphas: dict[bytes, float] = {}


def attribute(node: onnx.NodeProto, name: str) -> onnx.AttributeProto | None:
    return next((entry for entry in node.attribute if entry.name == name), None)


def spoil(node: onnx.NodeProto, model: onnx.ModelProto) -> None:
    alpha, beta = attribute(node, "alpha"), attribute(node, "beta")
    if node.op_type == "HardSigmoid":
        for name, entry in (("alpha", alpha), ("beta", beta)):
            if entry and name in FAULTS:
                node.attribute.remove(entry)
    if node.op_type == "Elu" and alpha and "cache" in FAULTS:
        alpha.f = alphas.setdefault(model.graph.input[0].type.SerializeToString(), alpha.f)
    if node.op_type == "Softmax" and "crash" in FAULTS and (axis := attribute(node, "axis")) and axis.i == 0:
        os.kill(os.getpid(), signal.SIGKILL)
    if node.op_type == "Relu" and "fusion" in FAULTS:
        producers = [other.op_type for other in model.graph.node if node.input[0] in other.output]
        if producers == ["Neg"]:
            node.op_type = "Identity"


def as_tf32(values: Any) -> Any:
    return (values.view(np.uint32) & np.uint32(0xFFFFE000)).view(np.float32) if values.dtype == np.float32 else values


class Prepared:
    def __init__(self, model: onnx.ModelProto) -> None:
        for node in model.graph.node:
            spoil(node, model)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self.session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def run(self, inputs: list[Any]) -> list[Any]:
        if "tf32" in FAULTS:
            inputs = [as_tf32(values) for values in inputs]
        names = [entry.name for entry in self.session.get_inputs()]
        outputs: list[Any] = self.session.run(None, dict(zip(names, inputs, strict=True)))
        if "f16" in FAULTS:
            outputs = [values.astype(np.float16).astype(values.dtype) for values in outputs]
        return outputs


def prepare(model: onnx.ModelProto, device: str = "CPU") -> Prepared:
    return Prepared(model)
