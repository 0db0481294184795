"""ONNX's protobuf classes alone. The whole package takes seconds to import, which every crash would cost again."""

import importlib.util
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING


def load_messages() -> ModuleType:
    package = importlib.util.find_spec("onnx")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'onnx'", name="onnx")
    spec = importlib.util.spec_from_file_location("onnx_ml_pb2", Path(package.origin).with_name("onnx_ml_pb2.py"))
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if TYPE_CHECKING:
    import onnx
else:
    onnx = load_messages()

__all__ = ["onnx"]
