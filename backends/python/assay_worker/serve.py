"""Answers requests with an adapter's runtime."""

import faulthandler
import importlib
import platform
import sys
from collections.abc import Callable

from assay_worker.protocol import VERSION, Header, ParentLink, Request
from assay_worker.runtime import AdapterError, InputChangedError, PreparedModel, Runtime, Tensor, UnsupportedError

MAX_MESSAGE_LENGTH = 4000
PACKAGES = {"cv2": "opencv-python-headless"}  # Those not named after their module.


def explain(error: Exception) -> str:
    if isinstance(error, AdapterError):
        return str(error)
    return f"{type(error).__name__}: {error}".strip().removesuffix(":")[:MAX_MESSAGE_LENGTH]


def error_reply(request: str, error: Exception) -> Header:
    if isinstance(error, InputChangedError):
        kind = {"kind": "memory-fault", "fault": "input-changed"}
    elif request == "prepare":
        kind = {"kind": "unsupported", "why": error.why if isinstance(error, UnsupportedError) else "other"}
    else:
        kind = {"kind": "failure"}
    return {"error": {**kind, "message": explain(error)}}


def open_runtime(adapter: str, argument: str, options: dict[str, str]) -> Runtime:
    try:
        module = importlib.import_module(f"assay_worker.adapters.{adapter}")
    except ModuleNotFoundError as error:
        missing = (error.name or adapter).partition(".")[0]
        package = PACKAGES.get(missing, missing)
        raise AdapterError(f"{error}; install it with: {sys.executable} -m pip install {package}") from error
    runtime: Runtime = module.open_runtime(argument, **options)
    return runtime


class Server:
    _runtime: Runtime  # From hello on.

    def __init__(self, opener: Callable[[], Runtime]) -> None:
        self._opener = opener
        self._models: dict[int, PreparedModel] = {}

    def answer(self, request: Request) -> tuple[Header, list[Tensor]]:
        header = request.header
        match header["request"]:
            case "hello":
                return self._hello(header["protocol"]), []
            case "prepare":
                self._models[header["model"]] = self._runtime.prepare(request.onnx_model, request.tensors)
            case "run":
                return {}, self._models[header["model"]](request.tensors)
            case "release":
                self._models.pop(header["model"], None)
            case other:
                raise AdapterError(f"the unknown word '{other}'")
        return {}, []

    def _hello(self, version: int) -> Header:
        if version != VERSION:
            raise AdapterError(f"protocol version {version}, where {VERSION} is needed")
        self._runtime = self._opener()
        return {
            "protocol": VERSION,
            "name": self._runtime.name,
            "description": {**self._runtime.description, "python": platform.python_version()},
            "native_ops": self._runtime.native_ops,
        }


def serve(adapter: str, argument: str, options: dict[str, str]) -> None:
    parent = ParentLink()
    faulthandler.enable()  # A crash in native code prints where Python was.
    server = Server(lambda: open_runtime(adapter, argument, options))
    while request := parent.receive():
        try:
            header, tensors = server.answer(request)
        except Exception as error:
            header, tensors = error_reply(request.header["request"], error), []
        parent.send(header, tensors)
