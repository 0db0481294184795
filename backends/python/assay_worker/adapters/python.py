"""python:MODULE_OR_FILE[:CLASS], for anything with ONNX's standard backend interface."""

import importlib
import importlib.machinery
import importlib.util
import os
import sys
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import onnx

from assay_worker.arrays import Array, run_on_arrays, to_tensor
from assay_worker.runtime import AdapterError, PreparedModel, Runtime, Tensor


def import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise AdapterError(f"{path}: no such file")
    sys.path.insert(0, str(path.resolve().parent))
    # A file named after the runtime that it wraps must not stand in for it.
    name = "assay_backend"
    loader = importlib.machinery.SourceFileLoader(name, str(path.resolve()))
    spec = importlib.util.spec_from_file_location(name, loader.path, loader=loader)
    assert spec is not None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def import_backend_module(source: str) -> ModuleType:
    try:
        if source.endswith(".py") or os.sep in source:
            return import_file(Path(source))
        sys.path.insert(0, os.getcwd())
        return importlib.import_module(source)
    except AdapterError:
        raise
    except Exception as error:
        # The traceback without the frames that do the importing.
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename not in (__file__, importlib.__file__) and not frame.filename.startswith("<frozen")
        ]
        lines = traceback.format_list(frames) + traceback.format_exception_only(error)
        raise AdapterError(f"{sys.executable} cannot import {source}:\n{''.join(lines).rstrip()}") from error


def find_backend(module: ModuleType, source: str, class_name: str) -> Any:
    """The named class, else the module if it has `prepare`, else the one class in it that has."""
    if not class_name and hasattr(module, "prepare"):
        return module
    classes = {name: item for name, item in vars(module).items() if isinstance(item, type) and hasattr(item, "prepare")}
    if class_name:
        if class_name not in classes:
            raise AdapterError(f"{source} has no class {class_name} with prepare(model, device)")
        return classes[class_name]

    own = [name for name, item in classes.items() if item.__module__ == module.__name__]
    if not own:
        raise AdapterError(f"{source} has no prepare(model, device), and defines no class that has")
    if len(own) > 1:
        raise AdapterError(f"{source} has the backends {', '.join(own)}; choose one, as in python:{source}:{own[0]}")
    return classes[own[0]]


def as_onnx_array(array: Array, tensor: Tensor) -> Array:
    if tensor.type != "bf16":
        return array
    import ml_dtypes  # ONNX's own bfloat16, which older installations lack.

    values: Array = array.view(ml_dtypes.bfloat16)
    return values


def as_sequence(result: object, names: list[str]) -> Sequence[object]:
    if isinstance(result, Mapping):
        return [result[name] for name in names] if set(result) == set(names) else list(result.values())
    return result if isinstance(result, Sequence) else [result]


class StandardBackend:
    def __init__(self, argument: str, device: str) -> None:
        source, _, class_name = argument.rpartition(":")
        if not source or not class_name.isidentifier():
            source, class_name = argument, ""
        module = import_backend_module(source)
        self._backend = find_backend(module, source, class_name)
        self._device = device
        if hasattr(self._backend, "supports_device") and not self._backend.supports_device(device):
            raise AdapterError(f"{source} does not support the device {device}")

        package = sys.modules[module.__name__.partition(".")[0]]
        version = getattr(module, "__version__", getattr(package, "__version__", "unknown"))
        self.name = class_name or Path(source).name.removesuffix(".py")
        self.description = {"version": str(version), "device": device}
        self.native_ops: list[str] = []

    def prepare(self, onnx_model: bytes, sample_inputs: list[Tensor]) -> PreparedModel:
        model = onnx.ModelProto.FromString(onnx_model)
        names = [output.name for output in model.graph.output]
        prepared = self._backend.prepare(model, self._device)

        def run(inputs: list[Tensor]) -> list[Tensor]:
            def run_arrays(arrays: list[Array]) -> list[Tensor]:
                result = prepared.run(list(map(as_onnx_array, arrays, inputs)))
                return [to_tensor(value) for value in as_sequence(result, names)]

            return run_on_arrays(run_arrays, inputs)

        return run


def open_runtime(argument: str, device: str = "CPU") -> Runtime:
    return StandardBackend(argument, device)
