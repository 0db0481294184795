"""What an adapter provides. It mirrors engine/backend/runtime.h."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, Protocol, runtime_checkable

MAX_MESSAGE_LENGTH = 4000

# Assay's limits by name, as its first request gave them.
limits: dict[str, int] = {}


class Tensor(NamedTuple):
    type: str  # As the protocol names it, such as "f32".
    shape: tuple[int, ...]
    data: bytes


class PreparedModel(Protocol):
    def run(self, inputs: list[Tensor]) -> list[Tensor]: ...

    def run_encoded(self, inputs: list[bytes]) -> list[bytes]:
        """Each value is a serialized ONNX message, of the kind that the model declares for it."""


class Runtime(Protocol):
    name: str
    description: dict[str, str]
    native_ops: list[str]
    takes_encoded_values: bool

    def prepare(self, onnx_model: bytes, sample_inputs: list[Tensor]) -> PreparedModel:
        """BackendError refuses the model."""


@runtime_checkable
class HasSwitches(Protocol):
    """A runtime with parts that can be turned off. Where several would cure a failure, the first listed is named.

    It may also have `lossy_switches`: those whose parts give up accuracy on purpose.
    """

    switches: list[str]

    def prepare_without(self, switches: list[str], onnx_model: bytes, sample_inputs: list[Tensor]) -> PreparedModel: ...


class AdapterError(Exception):
    """An error whose message is complete as it stands. It is Assay's own unless it is a BackendError."""


class BackendError(AdapterError):
    """The backend raised an exception, or returned what it must not: a refusal in `prepare`, a failure in `run`."""


class UnsupportedError(BackendError):
    """A refusal, even in `run`, that says of which kind it is: one of the protocol's words for `why`."""

    def __init__(self, why: str, message: str) -> None:
        super().__init__(message)
        self.why = why


class InputChangedError(BackendError):
    """The backend wrote to one of its inputs."""


class OutputsTooLargeError(AdapterError):
    """The outputs are past one of Assay's limits, so only their types and shapes can be sent."""

    def __init__(self, message: str, types: list[tuple[str, tuple[int, ...]]]) -> None:
        super().__init__(message)
        self.types = types


def explain(error: Exception) -> str:
    if isinstance(error, AdapterError):
        return str(error)
    return f"{type(error).__name__}: {error}".strip().removesuffix(":")[:MAX_MESSAGE_LENGTH]


@contextmanager
def calling_backend(declines: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Marks the backend's own code. An exception from anywhere else is Assay's, and is never held against it."""
    try:
        yield
    except AdapterError:
        raise
    except declines as error:
        raise UnsupportedError("other", explain(error)) from error
    except Exception as error:
        raise BackendError(explain(error)) from error
