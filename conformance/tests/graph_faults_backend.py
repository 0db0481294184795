"""ONNX Runtime, but 20% off on graphs of at least FROM_NODES nodes, and on those that have the operator WITH_OP."""

import os
from types import SimpleNamespace

import onnxruntime


def prepare(model, device):
    session = onnxruntime.InferenceSession(model.SerializeToString())
    names = [value.name for value in session.get_inputs()]
    ops = [node.op_type for node in model.graph.node]
    is_off = len(ops) >= int(os.environ["FROM_NODES"]) and os.environ.get("WITH_OP", ops[0]) in ops

    def run(inputs):
        outputs = session.run(None, dict(zip(names, inputs, strict=True)))
        return [(y * 1.2).astype(y.dtype) if is_off else y for y in outputs]

    return SimpleNamespace(run=run)
