"""A reference as an ONNX file."""

import inspect
import logging
import os
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from assay._errors import ExportError
from assay._tensors import TYPE_NAMES, InputType, as_list, to_numpy, to_torch

Reference = onnx.ModelProto | str | os.PathLike[str] | Callable[..., Any]
Bounds = tuple[int, int, int]  # The lowest extent, the highest, and the step.

OPSET = 21
# PyTorch takes an extent of 0 or 1 for fixed, and may take two equal ones for one.
SAMPLE_EXTENTS = (24, 40, 48, 56, 72, 80, 88, 96)


@contextmanager
def quiet_exporter() -> Iterator[None]:
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(before)


def parameter_names(function: Callable[..., Any], count: int) -> list[str]:
    try:
        parameters = inspect.signature(getattr(function, "forward", function)).parameters.values()
    except ValueError:  # A native function may not tell.
        return [f"input{index}" for index in range(count)]
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return names[:count] if len(names) >= count else [f"input{index}" for index in range(count)]


def why_not_exported(error: BaseException) -> str:
    """The innermost error names the operation."""
    while error.__cause__ is not None:
        error = error.__cause__
    return re.sub(r"\x1b\[[\d;]*m", "", f"{type(error).__name__}: {error}").strip().split("\n\n")[0][:1500]


def export(function: Callable[..., Any], samples: Sequence[Any], types: Sequence[InputType]) -> onnx.ModelProto:
    import torch

    class Caller(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.function = function

        def forward(self, *tensors: Any) -> Any:
            return tuple(as_list(self.function(*tensors)))

    open_axes = [
        {axis: torch.export.Dim.DYNAMIC for axis, extent in enumerate(given.dimensions) if isinstance(extent, str)}
        for given in types
    ]
    try:
        with quiet_exporter():
            program = torch.onnx.export(
                Caller(),
                tuple(samples),
                input_names=parameter_names(function, len(samples)),
                dynamic_shapes=(tuple(open_axes),) if any(open_axes) else None,
                opset_version=OPSET,
                dynamo=True,
                optimize=False,  # Its rewrites are not the reference.
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise ExportError(f"the reference cannot be exported to ONNX: {why_not_exported(error)}") from error
    model: onnx.ModelProto = program.model_proto
    for value, given in zip(model.graph.input, types, strict=True):
        for dimension, extent in zip(value.type.tensor_type.shape.dim, given.dimensions, strict=True):
            if isinstance(extent, str):
                dimension.dim_param = extent
    return model


def export_for_types(
    function: Callable[..., Any], types: Sequence[InputType], bounds: Mapping[str, Bounds], device: str
) -> onnx.ModelProto:
    """A dimension that `bounds` fixes is a number to the reference, which may then branch on it."""
    import torch

    fixed = {name: low for name, (low, high, _) in bounds.items() if low == high}
    symbols = dict.fromkeys(extent for given in types for extent in given.dimensions if isinstance(extent, str))
    extents: dict[int | str, int] = {}
    for index, symbol in enumerate(symbols):
        wish = SAMPLE_EXTENTS[index % len(SAMPLE_EXTENTS)]
        low, high, step = bounds.get(symbol, (wish, wish, 1))
        extents[symbol] = low + max(0, min(max(wish, low + step), high) - low) // step * step
    samples = [
        # The exporter reads no element, and memory that is never touched costs nothing.
        torch.empty(
            [extents.get(extent, extent) for extent in given.dimensions],
            dtype=getattr(torch, TYPE_NAMES[given.element]),
            device=device_of(function, device),
        )
        for given in types
    ]
    settled = [InputType(t.element, tuple(fixed.get(str(extent), extent) for extent in t.dimensions)) for t in types]
    return export(function, samples, settled)


def device_of(function: Callable[..., Any], otherwise: str) -> Any:
    """A module runs where its parameters are."""
    parameters = function.parameters() if hasattr(function, "parameters") else iter(())
    return next((parameter.device for parameter in parameters), otherwise)


def load_tensors(folder: Path, role: str) -> list[Any]:
    count = len(list(folder.glob(f"{role}_*.pb")))
    return [onnx.numpy_helper.to_array(onnx.load_tensor(folder / f"{role}_{index}.pb")) for index in range(count)]


def require_faithful_export(function: Callable[..., Any], repro: Path, device: str) -> None:
    """An export can fix what the reference decides by a shape. The function must not be blamed for that."""
    inputs = load_tensors(repro / "test_data_set_0", "input")
    results = as_list(function(*(to_torch(x).to(device_of(function, device)) for x in inputs)))
    for own, exported in zip(map(to_numpy, results), load_tensors(repro / "test_data_set_0", "output"), strict=True):
        if own.shape == exported.shape:
            # In 16 bits the reference has rounding errors of its own, so only a gross difference tells.
            with np.errstate(all="ignore"):
                difference = np.abs(own.astype(np.float64) - exported.astype(np.float64))
                if not np.mean(difference > np.abs(exported.astype(np.float64)).max(initial=0) / 4 + 1e-6) > 0.25:
                    continue
        shapes = ", ".join(str(list(x.shape)) for x in inputs)
        raise ExportError(
            f"for inputs of the shapes {shapes}, the reference's export to ONNX does not compute what it does"
        )
