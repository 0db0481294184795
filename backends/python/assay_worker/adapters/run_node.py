"""Runs a graph on a Python backend that has only ONNX's `run_node`."""

from collections.abc import Callable, Sequence
from typing import Any

import onnx
from onnx import numpy_helper

from assay_worker.runtime import BackendError, UnsupportedError

# Takes a node, its inputs, and those keyword arguments of run_node that the model has values for.
NodeRunner = Callable[[onnx.NodeProto, list[Any], dict[str, Any]], Sequence[Any]]


def declared_type(value: onnx.ValueInfoProto) -> tuple[Any, tuple[int, ...]] | None:
    tensor = value.type.tensor_type
    if not tensor.elem_type or not tensor.HasField("shape"):
        return None
    if not all(axis.HasField("dim_value") for axis in tensor.shape.dim):
        return None
    return onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type), tuple(axis.dim_value for axis in tensor.shape.dim)


class NodeByNode:
    def __init__(self, model: onnx.ModelProto, run_node: NodeRunner) -> None:
        self._graph = model.graph
        self._run_node = run_node
        self._opsets = {opset.domain: opset.version for opset in model.opset_import}
        self._types = {value.name: declared_type(value) for value in [*self._graph.value_info, *self._graph.output]}

        functions = {(function.domain, function.name) for function in model.functions}
        known = {"", *(value.name for value in [*self._graph.input, *self._graph.initializer])}
        for node in self._graph.node:
            if (node.domain, node.op_type) in functions or any(item.HasField("g") for item in node.attribute):
                raise UnsupportedError("op", "run_node() cannot be given the model's functions or outer values")
            if not known.issuperset(node.input):
                raise UnsupportedError("other", "run_node() cannot be given a node whose inputs nothing computes")
            known.update(node.output)

    def __call__(self, inputs: list[Any]) -> list[Any]:
        values = {constant.name: numpy_helper.to_array(constant) for constant in self._graph.initializer}
        values |= zip([value.name for value in self._graph.input if value.name not in values], inputs, strict=True)
        for node in self._graph.node:
            arguments = [values[name] if name else None for name in node.input]
            results = self._run_node(node, arguments, self._keywords(node))
            names = list(node.output) if len(results) == len(node.output) else [name for name in node.output if name]
            if len(results) != len(names):
                raise BackendError(f"run_node() returned {len(results)} outputs for a {node.op_type} with {len(names)}")
            values |= zip(names, results, strict=True)
        return [values[output.name] for output in self._graph.output]

    def _keywords(self, node: onnx.NodeProto) -> dict[str, Any]:
        keywords: dict[str, Any] = {}
        if node.domain in self._opsets:
            keywords["opset_version"] = self._opsets[node.domain]
        types = [self._types.get(name) for name in node.output]
        if None not in types:
            keywords["outputs_info"] = types
        return keywords
