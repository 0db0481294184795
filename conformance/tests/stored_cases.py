"""Writes models, test folders and small Python backends for the tests."""

import json

import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper

# ONNX's own evaluator, with `fault` applied to the outputs of each run. `model`, `inputs` and `runs` are in its scope.
EVALUATOR = """
import types
import numpy as np
from onnx.reference import ReferenceEvaluator

def prepare(model, device):
    evaluator = ReferenceEvaluator(model)
    constants = {{tensor.name for tensor in model.graph.initializer}}
    names = [value.name for value in model.graph.input if value.name not in constants]
    runs = []

    def run(inputs):
        runs.append(inputs)
        y = evaluator.run(None, dict(zip(names, inputs)))
        {fault}
        return y

    return types.SimpleNamespace(run=run)
"""


def parse(graph, opset=21):
    return onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["" : {opset}, "ai.onnx.ml" : 1, "vendor" : 1]>\n{graph}'
    )


def encode(value):
    is_array = isinstance(value, np.ndarray | np.generic)
    return (
        numpy_helper.from_array(np.asarray(value)) if is_array else numpy_helper.from_list(value)
    ).SerializeToString()


def write_test(folder, graph, *sets, opset=21, **tolerance):
    """Each set is a list of inputs and a list of stored outputs. A list among those is a sequence."""
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(parse(graph, opset), folder / "model.onnx")
    for number, (inputs, outputs) in enumerate(sets):
        data = folder / f"test_data_set_{number}"
        data.mkdir()
        for role, values in (("input", inputs), ("output", outputs)):
            for index, value in enumerate(values):
                (data / f"{role}_{index}.pb").write_bytes(encode(value))
    if tolerance:
        (folder / "data.json").write_text(json.dumps(tolerance))


def evaluator(assay, fault="pass"):
    """The --backend option for ONNX's evaluator with this line of Python as its fault."""
    (assay.folder / "evaluator.py").write_text(EVALUATOR.format(fault=fault))
    return "--backend=python:evaluator.py"


def last_line(done):
    return done.stdout.splitlines()[-1]


def verdicts(assay):
    return [(result["status"], result["reason"]) for result in assay.results()]


def statuses(assay):
    return [result["status"] for result in assay.results()]
