"""What an adapter provides. It mirrors engine/backend/runtime.h."""

from collections.abc import Callable
from typing import NamedTuple, Protocol


class Tensor(NamedTuple):
    type: str  # As the protocol names it, such as "f32".
    shape: tuple[int, ...]
    data: bytes


PreparedModel = Callable[[list[Tensor]], list[Tensor]]


class Runtime(Protocol):
    name: str
    description: dict[str, str]
    native_ops: list[str]

    def prepare(self, onnx_model: bytes, sample_inputs: list[Tensor]) -> PreparedModel:
        """Any exception refuses the model."""


class AdapterError(Exception):
    """An error whose message is complete as it stands."""


class UnsupportedError(AdapterError):
    """A refusal that says of which kind it is: one of the protocol's words for `why`."""

    def __init__(self, why: str, message: str) -> None:
        super().__init__(message)
        self.why = why


class InputChangedError(AdapterError):
    """The runtime wrote to one of its inputs."""
