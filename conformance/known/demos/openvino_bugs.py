"""Bugs in OpenVINO 2026.5.1 on the CPU. See show.py."""

import os
from math import exp
from typing import Any

import numpy as np
import onnx
from others import openvino, run_openvino
from show import Bug, Feeds, run_onnxruntime, show

BUGS = {
    "softplus-tail": Bug("(float[1] x = {-18}) => (float[1] y) { y = Softplus(x) }", [exp(-18)], 0.5),
    "bf16-rounding": Bug(  # Three quarters of the way from 166/256 to 167/256.
        "(float[1] x = {0.6513671875}) => (bfloat16[1] y) { y = Cast<to=16>(x) }", [167 / 256], 0
    ),
    "space-to-batch-padding": Bug(  # For the others. run() gives OpenVINO its own SpaceToBatch in their place.
        "(float[2,1,1,1] x = {8,13}) => (float[4,1,1,1] y)"
        "<int64[8] pads = {0,0,0,0,0,0,1,0}, int64[5] parted = {2,1,1,2,1}, int64[4] batched = {4,1,1,1}>"
        "{ p = Pad(x, pads)  r = Reshape(p, parted)  t = Transpose<perm=[3,0,1,2,4]>(r)  y = Reshape(t, batched) }",
        np.reshape([8, 13, 0, 0], (4, 1, 1, 1)),
    ),
}


def run(model: onnx.ModelProto, feeds: Feeds) -> Any:
    if model.graph.node[-1].op_type == "Cast":
        os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
        # OpenVINO labels the bytes as float16.
        return run_openvino(model, feeds).view(onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.BFLOAT16))
    if model.graph.node[-1].op_type != "Reshape":
        return run_openvino(model, feeds)
    x = openvino.opset13.parameter([2, 1, 1, 1], np.float32)
    y = openvino.opset13.space_to_batch(x, np.array([1, 1, 2, 1]), np.array([0, 0, 0, 0]), np.array([0, 0, 1, 0]))
    return openvino.Core().compile_model(openvino.Model([y], [x]), "CPU")([feeds["x"]])[0]


if __name__ == "__main__":
    show(BUGS, run, {"ONNX Runtime": run_onnxruntime})
