"""A few operators in NumPy, with three flaws: CumSum ignores reverse=1 and refuses exclusive=1, and Tanh is halved."""

import numpy as np
from onnx import helper, numpy_helper

KERNELS = {
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "CumSum": lambda x, axis, **ignored: np.cumsum(x, axis.item(), np.float64).astype(x.dtype),
    "Tanh": lambda x: np.tanh(x) / np.float32(2),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, tuple(axes)),
    "Constant": lambda value=None, **plain: np.array(*plain.values()) if plain else numpy_helper.to_array(value),
}


def attributes(node):
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


class Prepared:
    def __init__(self, graph):
        self.graph = graph

    def run(self, arrays):
        values = {tensor.name: numpy_helper.to_array(tensor) for tensor in self.graph.initializer}
        values |= zip([value.name for value in self.graph.input], arrays, strict=True)
        for node in self.graph.node:
            result = KERNELS[node.op_type](*(values[name] for name in node.input), **attributes(node))
            values[node.output[0]] = np.asarray(result)
        return [values[value.name] for value in self.graph.output]


def prepare(model, device):
    for node in model.graph.node:
        if node.op_type not in KERNELS:
            raise NotImplementedError(f"no kernel for {node.op_type}")
        if attributes(node).get("exclusive"):
            raise NotImplementedError("no exclusive sums")
    return Prepared(model.graph)
