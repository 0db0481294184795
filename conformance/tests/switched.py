"""Test folders for switched_backend.py, and checks of it."""

import os
from pathlib import Path

import numpy as np
import onnx
import onnx.parser

BACKEND = Path(__file__).with_name("switched_backend.py")
TYPES = {np.float16: "float16", np.float32: "float", np.float64: "double"}


def tensor(*shape, dtype=np.float32, step=0.375):
    """Both signs, and fractions unless the step is whole."""
    return ((np.arange(np.prod(shape, dtype=int)) % 11 - 3) * step).astype(dtype).reshape(shape)


def write_case(folder, *data_sets, body="y = Neg(x)", shape=None):
    first = data_sets[0]
    extents = shape or ", ".join(map(str, first.shape))
    declared = TYPES[first.dtype.type] + (f"[{extents}]" if extents else "")
    text = f'<ir_version: 10, opset_import: ["" : 21]> g ({declared} x) => ({declared} y) {{ {body} }}'
    for index, x in enumerate(data_sets):
        (folder / f"test_data_set_{index}").mkdir(parents=True)
        onnx.save_tensor(onnx.numpy_helper.from_array(x), folder / f"test_data_set_{index}/input_0.pb")
    onnx.save(onnx.parser.parse_model(text), folder / "model.onnx")


def write_cases(folder, inputs, **options):
    for index, x in enumerate(inputs):
        write_case(folder / f"{index:02}", x, **options)


def check(assay, bugs, *arguments, status, backend=BACKEND):
    for mark in assay.folder.glob("met-*"):
        mark.unlink()
    arguments = ["check", *arguments, "--backend", f"python:{backend},name=mine", "--jobs", 1]
    return assay(*arguments, status=status, env=os.environ | {"BUGS": bugs})
