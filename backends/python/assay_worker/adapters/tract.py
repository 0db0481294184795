"""tract, with its optimiser."""

import os
import tempfile
from pathlib import Path
from typing import Any

import onnx
import tract

from assay_worker.adapters.array_runtime import ArrayRuntime, require_types
from assay_worker.adapters.python import Run
from assay_worker.runtime import Runtime


def to_array(value: Any) -> Any:
    try:
        return value.to_numpy()
    except tract.TractError:  # It holds an i64 that came from a shape as a symbolic extent.
        return value.convert_to(tract.DatumType.I64).to_numpy()


def load(model: onnx.ModelProto) -> Run:
    require_types(model.graph, "tract", lambda dtype: dtype.name != "bfloat16")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        path.write_bytes(model.SerializeToString())
        plan = tract.onnx().load(str(path)).into_model().into_runnable()
    return lambda arrays: list(map(to_array, plan.run(arrays)))


def open_runtime(_argument: str) -> Runtime:
    os.environ["RUST_BACKTRACE"] = "0"  # Otherwise every refusal spends time on a long backtrace.
    return ArrayRuntime("tract", tract.version(), load)
