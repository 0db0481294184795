"""python:MODULE_OR_FILE[:CLASS], for anything with ONNX's standard backend interface."""

import importlib
import importlib.machinery
import importlib.util
import inspect
import os
import sys
import traceback
import unittest
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import onnx
from onnx.backend.base import Backend

from assay_worker.adapters.run_node import NodeByNode
from assay_worker.arrays import as_onnx_array, run_on_arrays
from assay_worker.encoded import Signature
from assay_worker.runtime import (
    AdapterError,
    BackendError,
    PreparedModel,
    Runtime,
    Tensor,
    UnsupportedError,
    calling_backend,
)

ENTRY_POINTS = ["prepare", "run_model", "run_node"]
# ONNX's test runner skips a test on SkipTest, from which its BackendIsNotSupposedToImplementIt derives.
SKIPS = (unittest.SkipTest,)
# A backend without `prepare` has no earlier moment at which to refuse a model.
ONE_STEP_SKIPS = (*SKIPS, NotImplementedError)

Run = Callable[[list[Any]], Sequence[object]]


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
    """The named class; else the module if it has `prepare`, or the one class in it that has; else so for the others."""
    classes = {name: item for name, item in vars(module).items() if isinstance(item, type)}
    if class_name:
        if not any(hasattr(classes.get(class_name), entry) for entry in ENTRY_POINTS):
            raise AdapterError(f"{source} has no class {class_name} with prepare(model, device)")
        return classes[class_name]

    for entry in ENTRY_POINTS:
        if hasattr(module, entry):
            return module
        own = [name for name, item in classes.items() if item.__module__ == module.__name__ and hasattr(item, entry)]
        if len(own) > 1:
            raise AdapterError(
                f"{source} has the backends {', '.join(own)}; choose one, as in python:{source}:{own[0]}"
            )
        if own:
            return classes[own[0]]
    raise AdapterError(f"{source} has no prepare(model, device), run_model or run_node, and defines no class that has")


def implements(backend: Any, name: str) -> bool:
    """False also if it only inherits the placeholder of ONNX's base class."""
    method = getattr(backend, name, None)
    return method is not None and getattr(method, "__func__", None) is not getattr(Backend, name).__func__


def call_with_options(function: Callable[..., Any], arguments: list[Any], options: dict[str, Any]) -> Any:
    """Passes those of the optional arguments of ONNX's interface that the function has a parameter for."""
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # A native function may not tell.
        return function(*arguments)
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return function(*arguments, **{name: value for name, value in options.items() if takes_any or name in parameters})


def list_switches(backend: Any, source: str, attribute: str) -> list[str]:
    switches = getattr(backend, attribute, [])
    if not isinstance(switches, list | tuple) or not all(isinstance(name, str) for name in switches):
        raise AdapterError(f"{source}: {attribute} must be a list of strings")
    if switches and not implements(backend, "prepare"):
        raise AdapterError(f"{source} has {attribute}, and so needs prepare(model, device, switches_off=())")
    return list(switches)


def as_sequence(result: object, names: list[str]) -> Sequence[object]:
    if isinstance(result, Mapping):
        return [result[name] for name in names] if set(result) == set(names) else list(result.values())
    return result if isinstance(result, Sequence) else [result]


class StandardModel:
    def __init__(self, onnx_model: bytes, run: Run) -> None:
        self._onnx_model = onnx_model
        self._run = run

    def run(self, inputs: list[Tensor]) -> list[Tensor]:
        return run_on_arrays(lambda arrays: self._run(list(map(as_onnx_array, arrays, inputs))), inputs)

    def run_encoded(self, inputs: list[bytes]) -> list[bytes]:
        signature = Signature(self._onnx_model)
        return signature.encode_outputs(self._run(signature.decode_inputs(inputs)))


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
        if not implements(self._backend, "prepare"):  # A finding's script must call it in the same way.
            self.description["entry_point"] = "run_model" if implements(self._backend, "run_model") else "run_node"
        if path := getattr(module, "__file__", None):
            self.description["source"] = path
        if seconds := getattr(self._backend, "assay_seconds_per_case", None):
            self.description["seconds_per_case"] = str(seconds)
        self.native_ops: list[str] = []
        self.takes_encoded_values = True
        self.lossy_switches = list_switches(self._backend, source, "assay_lossy_switches")
        self.switches = list(
            dict.fromkeys(self.lossy_switches + list_switches(self._backend, source, "assay_switches"))
        )

    def prepare(self, onnx_model: bytes, sample_inputs: list[Tensor]) -> PreparedModel:
        return self.prepare_without([], onnx_model, sample_inputs)

    def prepare_without(self, switches: list[str], onnx_model: bytes, sample_inputs: list[Tensor]) -> PreparedModel:
        model = onnx.ModelProto.FromString(onnx_model)
        names = [output.name for output in model.graph.output]
        backend, device = self._backend, {"device": self._device}
        with calling_backend():
            if implements(backend, "is_compatible") and not call_with_options(backend.is_compatible, [model], device):
                raise UnsupportedError("other", "is_compatible() returned False")
            keywords = {"switches_off": switches} if switches else {}
            prepared = backend.prepare(model, self._device, **keywords) if implements(backend, "prepare") else None

        def run_prepared(inputs: list[Any]) -> Sequence[object]:
            if prepared is None:
                raise BackendError("prepare() returned None, and there is no run_model() or run_node()")
            with calling_backend(SKIPS):
                return as_sequence(prepared.run(inputs), names)

        def run_model(inputs: list[Any]) -> Sequence[object]:
            with calling_backend(ONE_STEP_SKIPS):
                return as_sequence(call_with_options(backend.run_model, [model, inputs], device), names)

        def run_node(node: onnx.NodeProto, inputs: list[Any], keywords: dict[str, Any]) -> Sequence[object]:
            with calling_backend(ONE_STEP_SKIPS):
                result = call_with_options(backend.run_node, [node, inputs], device | keywords)
                return as_sequence(result, [name for name in node.output if name])

        if prepared is None and implements(backend, "run_model"):
            return StandardModel(onnx_model, run_model)
        if prepared is None and implements(backend, "run_node"):
            return StandardModel(onnx_model, NodeByNode(model, run_node))
        return StandardModel(onnx_model, run_prepared)


def open_runtime(argument: str, device: str = "CPU") -> Runtime:
    return StandardBackend(argument, device)
