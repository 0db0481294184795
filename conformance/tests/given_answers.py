"""A backend that returns whatever outputs a test has written into the model's metadata, and the way to write them."""

import json
from types import SimpleNamespace

import numpy as np
import onnx


def prepare(model, device):
    answers = json.loads(model.metadata_props[0].value)
    types = [onnx.helper.tensor_dtype_to_np_dtype(y.type.tensor_type.elem_type) for y in model.graph.output]
    return SimpleNamespace(
        run=lambda inputs: [np.array(a, np.float64).astype(t) for a, t in zip(answers, types, strict=True)]
    )


def write_case(folder, graph, answers, opset=21):
    """`graph` is in ONNX's text form, with values for its inputs. `answers` holds one nested list for each output."""
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> g {graph}')
    onnx.helper.set_model_props(model, {"answers": json.dumps(answers)})
    data = folder / "test_data_set_0"
    data.mkdir(parents=True)
    for index in range(len(model.graph.input)):
        onnx.save_tensor(model.graph.initializer.pop(0), data / f"input_{index}.pb")
    onnx.save(model, folder / "model.onnx")


def judge(assay, cases, opset=21):
    """The results, by name, for a dictionary of (graph, answers) of which some fail."""
    for name, (graph, answers) in cases.items():
        write_case(assay.folder / "cases" / name, graph, answers, opset)
    assay("check", "cases", "--backend", f"python:{__file__}", "--jobs", 1, status=1)
    return {result["case"].split("/")[-1]: result for result in assay.results()}
