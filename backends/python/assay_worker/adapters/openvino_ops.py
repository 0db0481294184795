"""The operators of the domain ai.assay for which OpenVINO has an operation of its own."""

from collections.abc import Callable
from typing import Any

import numpy as np
from openvino import opset13 as ops
from openvino.frontend.onnx import ConversionExtension

from assay_worker.onnx_messages import onnx

DOMAIN = "ai.assay"
OPENVINO_GATE_ORDER = "fico"


def blocks_and_margins(node: Any, margins_name: str) -> list[Any]:
    """OpenVINO takes a block, a margin before and a margin after for every axis, the batch and channels too."""
    blocks = node.get_attribute("block_shape")
    margins = node.get_attribute(margins_name, []) or [0, 0] * len(blocks)
    around = (2, 0) if node.get_attribute("layout", "channels_first") == "channels_first" else (1, 1)
    lists = [(blocks, 1), (margins[0::2], 0), (margins[1::2], 0)]
    return [ops.constant(np.pad(np.array(values, np.int64), around, constant_values=rest)) for values, rest in lists]


def space_to_batch(node: Any) -> Any:
    x = node.get_input(0)
    blocks, before, after = blocks_and_margins(node, "pads")
    if node.get_input_size() > 1:  # OpenVINO's own operation pads only with zero.
        value = ops.reshape(node.get_input(1), np.array([], np.int64), special_zero=False)
        x = ops.pad(x, before, after, "constant", value)
        before = after = ops.constant(np.zeros_like(before.data))
    return ops.space_to_batch(x, blocks, before, after).outputs()


def batch_to_space(node: Any) -> Any:
    return ops.batch_to_space(node.get_input(0), *blocks_and_margins(node, "crops")).outputs()


def lstm_cell(node: Any) -> Any:
    x, h, c, weights = (node.get_input(i) for i in range(4))
    hidden = weights.get_partial_shape()[0].get_length() // 4
    order = node.get_attribute("gate_order", OPENVINO_GATE_ORDER)
    rows = np.concatenate([np.arange(hidden) + hidden * order.index(gate) for gate in OPENVINO_GATE_ORDER])

    def reordered(gates: Any) -> Any:
        return gates if order == OPENVINO_GATE_ORDER else ops.gather(gates, rows, 0)

    w, r = ops.variadic_split(reordered(weights), 1, np.array([-1, hidden])).outputs()
    if node.get_input_size() > 4:
        bias = reordered(node.get_input(4))
    else:
        bias = ops.constant(np.zeros(4 * hidden, np.float32), x.get_element_type())
    activations = [name.lower() for name in node.get_attribute("activations", [])] or None
    clip = node.get_attribute("clip", 0.0)
    alphas, betas = (node.get_attribute(name, []) for name in ("activation_alpha", "activation_beta"))
    return ops.lstm_cell(x, h, c, w, r, bias, hidden, activations, alphas, betas, clip).outputs()


CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "SpaceToBatchNd": space_to_batch,
    "BatchToSpaceNd": batch_to_space,
    "LSTMCell": lstm_cell,
}


def extensions() -> list[Any]:
    return [ConversionExtension(name, convert) for name, convert in CONVERTERS.items()]


def is_zero(constant: onnx.TensorProto) -> bool:
    fields = ["raw_data", "float_data", "double_data", "int32_data", "int64_data", "uint64_data"]
    return not any(any(getattr(constant, field)) for field in fields)


def drop_zero_padding_value(node: onnx.NodeProto, graph: onnx.GraphProto) -> None:
    """Leaves the padding to OpenVINO's SpaceToBatch itself wherever that can do it."""
    if node.op_type == "SpaceToBatchNd" and len(node.input) > 1:
        constant = next((constant for constant in graph.initializer if constant.name == node.input[1]), None)
        if not node.input[1] or (constant is not None and is_zero(constant)):
            del node.input[1:]


def adopt_nodes(model: onnx.ModelProto) -> bool:
    """Moves these nodes to ONNX's domain, the only one that an extension in Python can serve. False if it has none."""
    nodes = [node for node in model.graph.node if node.domain == DOMAIN and node.op_type in CONVERTERS]
    for node in nodes:
        drop_zero_padding_value(node, model.graph)
        node.domain = ""
    return bool(nodes)
