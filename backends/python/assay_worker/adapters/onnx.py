"""onnx, for the evaluator in NumPy that comes with the onnx package."""

import warnings

import onnx
from onnx.reference import ReferenceEvaluator

from assay_worker.adapters.array_runtime import ArrayRuntime, fed_inputs
from assay_worker.adapters.python import Run
from assay_worker.runtime import Runtime


def load(model: onnx.ModelProto) -> Run:
    evaluator = ReferenceEvaluator(model)
    names = [value.name for value in fed_inputs(model.graph)]
    return lambda arrays: list(evaluator.run(None, dict(zip(names, arrays, strict=True))))


def open_runtime(_argument: str) -> Runtime:
    warnings.simplefilter("ignore", RuntimeWarning)  # NumPy's, for each overflow and NaN.
    return ArrayRuntime("onnx", onnx.__version__, load, takes_encoded_values=True)
