"""Our validators and ONNX's checker agree on what is valid and on what it yields, but for the listed differences."""

import json
import os
import re
import subprocess
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import onnx
import pytest

from onnx_differences import ONNX_ACCEPTS, ONNX_INFERS_OTHERWISE, ONNX_REFUSES

SEED = os.environ.get("ASSAY_SEED", "0")
MUTANTS = os.environ.get("ASSAY_MUTANTS", "240")


class Specimen(NamedTuple):
    id: str
    rule: str
    is_open: bool
    change: str
    message: str
    outputs: list
    model: onnx.ModelProto
    onnx_error: str
    onnx_outputs: list

    def __str__(self):
        return f"{self.id} ({self.change}): ours {self.message or self.outputs}; ONNX {self.onnx_error or self.onnx_outputs}"

    def has(self, pattern):
        return any(re.fullmatch(pattern, node.op_type) for node in self.model.graph.node)


def type_of(value):
    tensor = value.type.tensor_type
    extents = [dim.dim_value if dim.HasField("dim_value") else None for dim in tensor.shape.dim]
    return [tensor.elem_type, extents if tensor.HasField("shape") else None]


def ask_onnx(model):
    # The checker wants a type on every output, and inference is to find them.
    typed = onnx.ModelProto()
    typed.CopyFrom(model)
    for output in typed.graph.output:
        output.CopyFrom(onnx.helper.make_tensor_value_info(output.name, onnx.TensorProto.FLOAT, []))
    try:
        onnx.checker.check_model(typed)
        inferred = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return " ".join(str(error).split()), []
    return "", [type_of(output) for output in inferred.graph.output]


@pytest.fixture(scope="module")
def specimens():
    command = [Path(os.environ["ASSAY_BIN"]) / "list-specimens", SEED, MUTANTS]
    found = []
    for line in subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines():
        name, rule, is_open, change, message, outputs, encoded = line.split("\t")
        model = onnx.load_from_string(bytes.fromhex(encoded))
        if all(node.domain == "" for node in model.graph.node):
            answer = ask_onnx(model)
            found.append(Specimen(name, rule, bool(is_open), change, message, json.loads(outputs), model, *answer))
    return found


def require_settled(differences, entries, covers):
    unsettled = [str(specimen) for specimen in differences if not any(covers(entry, specimen) for entry in entries)]
    assert not unsettled, "\n".join(unsettled[:40])


def test_what_we_refuse_onnx_refuses(specimens):
    refused = [specimen for specimen in specimens if specimen.rule]
    assert sum(bool(specimen.onnx_error) for specimen in refused) > len(refused) / 2
    differences = [specimen for specimen in refused if not specimen.onnx_error and not specimen.is_open]
    require_settled(differences, ONNX_ACCEPTS, lambda entry, specimen: fnmatch(specimen.rule, entry))


def test_what_we_accept_onnx_accepts(specimens):
    differences = [specimen for specimen in specimens if not specimen.rule and specimen.onnx_error]
    require_settled(differences, ONNX_REFUSES, lambda entry, specimen: entry in specimen.onnx_error)


def agree(ours, theirs):
    if theirs[0] not in (onnx.TensorProto.UNDEFINED, ours[0]):
        return False
    if theirs[1] is None:
        return True
    return len(ours[1]) == len(theirs[1]) and all(b in (None, a) for a, b in zip(ours[1], theirs[1], strict=True))


def test_inferred_types_agree(specimens):
    valid = [specimen for specimen in specimens if not specimen.rule and not specimen.onnx_error]
    assert sum(specimen.outputs == specimen.onnx_outputs for specimen in valid) > 0.9 * len(valid)
    differences = [specimen for specimen in valid if not all(map(agree, specimen.outputs, specimen.onnx_outputs))]
    require_settled(differences, ONNX_INFERS_OTHERWISE, lambda entry, specimen: entry(specimen))
