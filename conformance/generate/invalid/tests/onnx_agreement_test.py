"""Our validators and ONNX's checker agree on what is valid and on what it yields, but for the listed differences."""

import contextlib
import faulthandler
import json
import multiprocessing
import os
import re
import resource
import subprocess
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import onnx
import pytest
from onnx_differences import ONNX_ACCEPTS, ONNX_INFERS_OTHERWISE, ONNX_REFUSES

SEED = os.environ.get("ASSAY_SEED", "0")
MUTANTS = os.environ.get("ASSAY_MUTANTS", "96")


class Candidate(NamedTuple):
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
        ours, theirs = self.message or self.outputs, self.onnx_error or self.onnx_outputs
        return f"{self.id} ({self.change}): ours {ours}; ONNX {theirs}"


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
    except (
        onnx.checker.ValidationError,
        onnx.shape_inference.InferenceError,
        ValueError,
        IndexError,
        RuntimeError,
    ) as error:
        return " ".join(str(error).split()), []
    return "", [type_of(output) for output in inferred.graph.output]


def answer_all(models, pipe):
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for model in models:
        pipe.send(ask_onnx(model))


def ask_onnx_apart(models):
    """In other processes, since some invalid models crash ONNX's inference."""
    context = multiprocessing.get_context("fork")
    answers = []
    while len(answers) < len(models):
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=answer_all, args=(models[len(answers) :], sender))
        child.start()
        sender.close()
        with receiver, contextlib.suppress(EOFError):
            while True:
                answers.append(receiver.recv())
        child.join()
        assert child.exitcode <= 0, "an error in this test"
        if child.exitcode < 0:
            answers.append((f"crashed on {models[len(answers)].graph.node[-1].op_type}", []))
    return answers


@pytest.fixture(scope="module")
def candidates():
    command = [Path(os.environ["ASSAY_BIN"]) / "list-candidates", SEED, MUTANTS]
    ours = []
    for line in subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines():
        name, rule, is_open, change, message, outputs, encoded = line.split("\t")
        model = onnx.load_from_string(bytes.fromhex(encoded))
        if all(node.domain == "" for node in model.graph.node):
            ours.append((name, rule, bool(is_open), change, message, json.loads(outputs), model))
    theirs = ask_onnx_apart([fields[-1] for fields in ours])
    return [Candidate(*fields, *answer) for fields, answer in zip(ours, theirs, strict=True)]


def accepts_is_listed(candidate):
    return any(fnmatch(candidate.rule, rule) for rules in ONNX_ACCEPTS.values() for rule in rules.split())


def refusal_is_listed(candidate):
    is_later_node = len(candidate.model.graph.node) > 1 and inference_is_listed(candidate)
    return is_later_node or any(re.search(pattern, candidate.onnx_error) for pattern in ONNX_REFUSES.values())


def inference_is_listed(candidate):
    model = candidate.model
    return any(applies(node, model) for applies in ONNX_INFERS_OTHERWISE.values() for node in model.graph.node)


def require_settled(differences, is_listed):
    unsettled = [str(candidate) for candidate in differences if not is_listed(candidate)]
    assert not unsettled, "\n".join(unsettled[:40])


def test_what_we_refuse_onnx_refuses(candidates):
    refused = [candidate for candidate in candidates if candidate.rule]
    assert sum(bool(candidate.onnx_error) for candidate in refused) > len(refused) / 2
    differences = [candidate for candidate in refused if not candidate.onnx_error and not candidate.is_open]
    require_settled(differences, accepts_is_listed)


def test_what_we_accept_onnx_accepts(candidates):
    differences = [candidate for candidate in candidates if not candidate.rule and candidate.onnx_error]
    require_settled(differences, refusal_is_listed)


def agree(ours, theirs):
    if theirs[0] not in (onnx.TensorProto.UNDEFINED, ours[0]):
        return False
    if theirs[1] is None:
        return True
    return len(ours[1]) == len(theirs[1]) and all(b in (None, a) for a, b in zip(ours[1], theirs[1], strict=True))


def test_inferred_types_agree(candidates):
    valid = [candidate for candidate in candidates if not candidate.rule and not candidate.onnx_error]
    assert sum(candidate.outputs == candidate.onnx_outputs for candidate in valid) > 0.9 * len(valid)
    differences = [candidate for candidate in valid if not all(map(agree, candidate.outputs, candidate.onnx_outputs))]
    require_settled(differences, inference_is_listed)
