"""Frames, as docs/worker-protocol.md specifies them. It needs no package, so it can report a missing one."""

import io
import json
import math
import os
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from assay_worker.runtime import Tensor

VERSION = 1
MAGIC = b"ASAY"
PREFIX = struct.Struct("<4sIQ")
ELEMENT_SIZES = {
    **dict.fromkeys(["bool", "i8", "u8"], 1),
    **dict.fromkeys(["f16", "bf16", "i16", "u16"], 2),
    **dict.fromkeys(["f32", "i32", "u32"], 4),
    **dict.fromkeys(["f64", "i64", "u64"], 8),
}

Header = dict[str, Any]


class Request(NamedTuple):
    header: Header
    onnx_model: bytes
    encoded: list[bytes]
    tensors: list[Tensor]


class Reply(NamedTuple):
    header: Header
    tensors: Sequence[Tensor] = ()
    encoded: Sequence[bytes] = ()


class ParentLink:
    def __init__(self, requests: io.BufferedReader, replies: io.BufferedWriter) -> None:
        self._requests = requests
        self._replies = replies

    @classmethod
    def of_standard_streams(cls) -> "ParentLink":
        """Takes standard input and output out of the reach of all other code in the process, native code included."""
        link = cls(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        return link

    def receive(self) -> Request | None:
        """None at the end of the input."""
        if not self._requests.peek(1):
            return None
        magic, header_size, payload_size = PREFIX.unpack(self._read(PREFIX.size))
        if magic != MAGIC:
            raise ValueError(f"bytes that are no frame: {magic!r}")
        header = json.loads(self._read(header_size))
        onnx_model = self._read(header.get("size", 0))
        encoded = [self._read(size) for size in header.get("encoded", [])]
        tensors = [self._read_tensor(entry["type"], tuple(entry["shape"])) for entry in header.get("tensors", [])]
        if len(onnx_model) + sum(map(len, encoded)) + sum(len(tensor.data) for tensor in tensors) != payload_size:
            raise ValueError("a payload of another size than its header says")
        return Request(header, onnx_model, encoded, tensors)

    def send(self, reply: Reply) -> None:
        header, tensors, encoded = reply
        if encoded:
            header = {**header, "encoded": [len(value) for value in encoded]}
        if tensors:
            header = {**header, "tensors": [{"type": tensor.type, "shape": tensor.shape} for tensor in tensors]}
        words = json.dumps(header, ensure_ascii=False).encode(errors="replace")
        blobs = [*encoded, *(tensor.data for tensor in tensors)]
        self._replies.writelines([PREFIX.pack(MAGIC, len(words), sum(map(len, blobs))), words, *blobs])
        self._replies.flush()

    def _read_tensor(self, element_type: str, shape: tuple[int, ...]) -> Tensor:
        return Tensor(element_type, shape, self._read(math.prod(shape) * ELEMENT_SIZES[element_type]))

    def _read(self, size: int) -> bytes:
        data = self._requests.read(size)
        if len(data) < size:
            raise EOFError("a frame that is cut short")
        return data
