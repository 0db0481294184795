"""Casts and quantization in the 8-bit floats and the 4-bit and 2-bit integers."""

from collections.abc import Iterator
from typing import Any

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper

from recipes.case import Case, pytorch
from recipes.inputs import Array, Input, given, normal, uniform, whole

FLOAT8S = ["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"]
# Ties and subnormals of each format, and numbers around the largest of each.
EDGES = [0, -0.0, 1.0625, 1.1875, 1.125, -1.375, 2**-9, 3 * 2**-10, -3 * 2**-11, 3 * 2**-17, 0.3, 240, 247, 248, 464]
OVERFLOWS = [465, -500, 57344, 61439, 65536, -1e6, np.nan]


class LowBitCase(Case):
    """ONNX Runtime's run() has no low-bit arrays. So the input is made a constant, and the output is widened."""

    def _model(self, inputs: dict[str, Array], outputs: list[onnx.ValueInfoProto]) -> onnx.ModelProto:
        model = super()._model(inputs, outputs)
        model.ir_version = helper.find_min_ir_version_for(model.opset_import)
        return model

    def _run_on_onnxruntime(self, inputs: dict[str, Array]) -> list[Array]:
        model = self._model(inputs, [helper.make_empty_tensor_value_info("y0")])
        del model.graph.input[:]
        model.graph.initializer.append(numpy_helper.from_array(inputs["x0"], "x0"))
        model.graph.node.append(helper.make_node("Cast", ["y0"], ["wide"], to=onnx.TensorProto.FLOAT))
        model.graph.output[0].name = "wide"
        session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
        return [session.run(None, {})[0].astype(self.rounds_to or np.float32)]


def _runtime(op: str, name: str, *inputs: Input, **attributes: Any) -> Case:
    return LowBitCase(op, name, inputs, attributes)


def _float8_cases(name: str) -> Iterator[Case]:
    dtype = getattr(ml_dtypes, name)
    code = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))

    def narrow(x: Any) -> Any:
        return x.float().to(getattr(torch, name)).double()

    yield pytorch("Cast", f"to_{name}", narrow, given(EDGES[:-2]), to=code).giving(dtype)
    yield _runtime("Cast", f"saturating_{name}", given(EDGES + OVERFLOWS), to=code).giving(dtype)
    yield _runtime("Cast", f"overflowing_{name}", given(EDGES + OVERFLOWS), to=code, saturate=0).giving(dtype)
    yield _runtime("Cast", f"from_{name}", lambda _: np.arange(256, dtype=np.uint8).view(dtype), to=1)
    grid = given([0.5, 0.03, 4]), given([0, 0, 0], dtype)
    yield _runtime("QuantizeLinear", name, normal(2, 3, 5, scale=9), *grid).giving(dtype)


def _integer_cases(name: str, opset: int) -> Iterator[Case]:
    dtype = getattr(ml_dtypes, name)
    count = 2 ** int(name[-1])
    low = 0 if name.startswith("u") else -count // 2
    blocks = uniform(0.2, 1, 3, 3), whole(low, low + count - 1, 3, 3, dtype=dtype)
    stored = whole(low, low + count - 1, 3, 11, dtype=dtype)
    yield _runtime("DequantizeLinear", f"blocked_{name}", stored, *blocks, block_size=4).at_opset(opset)
    ties = given(np.arange(-10, 11, 0.5))
    yield _runtime("QuantizeLinear", f"ties_{name}", ties, given(1), given(1, dtype)).giving(dtype).at_opset(opset)


def cases() -> Iterator[Case]:
    for name in FLOAT8S:
        yield from _float8_cases(name)
    for name, opset in {"int4": 21, "uint4": 21, "int2": 25, "uint2": 25}.items():
        yield from _integer_cases(name, opset)
