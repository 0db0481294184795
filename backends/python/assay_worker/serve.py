"""Answers requests with an adapter's runtime."""

import faulthandler
import importlib
import platform
import signal
import sys
import traceback
from collections.abc import Callable

from assay_worker.protocol import VERSION, Header, ParentLink, Reply, Request
from assay_worker.runtime import (
    AdapterError,
    BackendError,
    HasSwitches,
    InputChangedError,
    OutputsTooLargeError,
    PreparedModel,
    Runtime,
    UnsupportedError,
    explain,
    limits,
)

# Those not named after their module.
PACKAGES = {"cv2": "opencv-python-headless", "iree": "iree-base-compiler iree-base-runtime"}


def describe_error(request: str, error: Exception) -> Header:
    message = explain(error)
    if isinstance(error, InputChangedError):
        return {"kind": "memory-fault", "fault": "input-changed", "message": message}
    if isinstance(error, UnsupportedError):
        return {"kind": "unsupported", "why": error.why, "declined": request == "run", "message": message}
    if isinstance(error, BackendError) and request == "prepare":
        return {"kind": "unsupported", "why": "other", "message": message}
    if isinstance(error, BackendError) or request == "hello":
        return {"kind": "failure", "message": message}
    if isinstance(error, OutputsTooLargeError):
        outputs = [{"type": name, "shape": shape} for name, shape in error.types]
        return {"kind": "failure", "harness": True, "outputs": outputs, "message": message}
    function = traceback.extract_tb(error.__traceback__)[-1].name
    return {"kind": "failure", "harness": True, "message": f"Assay's Python worker failed in {function}(): {message}"}


def open_runtime(adapter: str, argument: str, options: dict[str, str]) -> Runtime:
    try:
        module = importlib.import_module(f"assay_worker.adapters.{adapter}")
        runtime: Runtime = module.open_runtime(argument, **options)
    except ModuleNotFoundError as error:
        missing = (error.name or adapter).partition(".")[0]
        package = PACKAGES.get(missing, missing)
        raise AdapterError(f"{error}; install it with: {sys.executable} -m pip install {package}") from error
    return runtime


class Server:
    _runtime: Runtime  # From hello on.

    def __init__(self, opener: Callable[[], Runtime]) -> None:
        self._opener = opener
        self._models: dict[int, PreparedModel] = {}

    def answer(self, request: Request) -> Reply:
        header = request.header
        match header["request"]:
            case "hello":
                return Reply(self._hello(header))
            case "prepare":
                self._models[header["model"]] = self._prepare(request)
            case "run" if "encoded" in header:
                return Reply({}, encoded=self._models[header["model"]].run_encoded(request.encoded))
            case "run":
                return Reply({}, tensors=self._models[header["model"]].run(request.tensors))
            case "release":
                self._models.pop(header["model"], None)
            case other:
                raise AdapterError(f"the unknown word '{other}'")
        return Reply({})

    def _prepare(self, request: Request) -> PreparedModel:
        if (switches := request.header.get("switches_off")) and isinstance(self._runtime, HasSwitches):
            return self._runtime.prepare_without(switches, request.onnx_model, request.tensors)
        return self._runtime.prepare(request.onnx_model, request.tensors)

    def _hello(self, header: Header) -> Header:
        if header["protocol"] != VERSION:
            raise AdapterError(f"protocol version {header['protocol']}, where {VERSION} is needed")
        limits.update(header.get("limits", {}))
        self._runtime = self._opener()
        return {
            "protocol": VERSION,
            "name": self._runtime.name,
            "description": {**self._runtime.description, "python": platform.python_version()},
            "native_ops": self._runtime.native_ops,
            "switches": self._runtime.switches if isinstance(self._runtime, HasSwitches) else [],
            "lossy_switches": getattr(self._runtime, "lossy_switches", []),
            "poisons_outputs": False,  # These runtimes allocate their outputs themselves.
            "takes_encoded_values": self._runtime.takes_encoded_values,
            "takes_any_shape": True,  # They get the model as it is, with its symbolic dimensions.
        }


def serve(adapter: str, argument: str, options: dict[str, str]) -> None:
    parent = ParentLink.of_standard_streams()
    faulthandler.enable()  # A crash in native code prints where Python was.
    # As a KeyboardInterrupt, the signal could be caught by the backend and come out as its error.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    answer_all(parent, lambda: open_runtime(adapter, argument, options))


def answer_all(parent: ParentLink, opener: Callable[[], Runtime]) -> None:
    server = Server(opener)
    while request := parent.receive():
        try:
            reply = server.answer(request)
        except Exception as error:
            reply = Reply({"error": describe_error(request.header["request"], error)})
        parent.send(reply)
