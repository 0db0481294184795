"""The checks."""

import dataclasses
import inspect
import os
import re
import tempfile
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx

from assay import _command
from assay._reference import Bounds, Reference, export, export_for_types, load_tensors, require_faithful_export
from assay._report import Report, read_report
from assay._runtime import Kernel
from assay._tensors import InputType, as_list, to_numpy, to_torch
from assay._workers import Workers

Dims = Mapping[str, int | tuple[int, int] | tuple[int, int, int] | range]

REFERENCE_FILE = "reference.onnx"
MOST_JOBS = 4
# The first call of a kernel may compile and tune it.
TIMEOUTS = {"cpu": "10s", "other": "120s"}
NARROW_TYPES: dict[int, str] = {onnx.TensorProto.FLOAT16: "f16", onnx.TensorProto.BFLOAT16: "bf16"}


def name_of(function: object, otherwise: str) -> str:
    name = getattr(function, "__name__", "")
    return name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else otherwise


def variable_of(value: object, otherwise: str) -> str:
    """What the caller calls it, for a line that can be pasted there."""
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    caller = next(frame for frame in frames if frame.f_globals.get("__package__") != __package__)
    variables = caller.f_globals | caller.f_locals
    return next((name for name, held in variables.items() if held is value and name.isidentifier()), otherwise)


def bounds_of(name: str, given: Any) -> Bounds:
    match given:
        case int():
            return given, given, 1
        case range() if len(given) > 0:
            return given[0], given[-1], given.step
        case (int() as low, int() as high):
            return low, high, 1
        case (int() as low, int() as high, int() as step) if step > 0:
            return low, high, step
    raise ValueError(f"dims: {name} is {given!r}; give an extent, (LOW, HIGH), (LOW, HIGH, STEP) or a range")


def onnx_file(reference: onnx.ModelProto | str | os.PathLike[str], folder: Path) -> Path:
    if not isinstance(reference, onnx.ModelProto):
        return Path(reference).resolve(strict=True)
    onnx.save(reference, folder / REFERENCE_FILE)
    return Path(REFERENCE_FILE)


def input_ports(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    constants = {tensor.name for tensor in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in constants]


def extents_in(ports: Sequence[onnx.ValueInfoProto], inputs: Sequence[Any]) -> dict[str, int]:
    return {
        dimension.dim_param or f"axis{axis}": extent
        for port, array in zip(ports, inputs, strict=True)
        for axis, (dimension, extent) in enumerate(zip(port.type.tensor_type.shape.dim, array.shape, strict=True))
        if not dimension.HasField("dim_value")
    }


@dataclasses.dataclass
class Run:
    """One run of the command on one kernel."""

    kernel: Kernel
    reference: Reference
    folder: Path
    is_strict: bool
    out: str | os.PathLike[str] | None = None

    def report(
        self, workers: Workers, model: Path, options: list[str], replay: Callable[[dict[str, int]], str]
    ) -> Report:
        why_not_isolated = workers.start()
        ports = input_ports(onnx.load(self.folder / model, load_external_data=False))
        spec = f"exec:{workers.command},name={self.kernel.name}"
        # A 16-bit kernel may keep its results in that type where the reference widens them.
        narrow = [NARROW_TYPES.get(port.type.tensor_type.elem_type) for port in ports]
        if not self.is_strict and any(narrow):
            spec += f",precision={next(filter(None, narrow))}"
        out = Path(self.out).absolute() if self.out is not None else self.folder / "out"
        arguments = ["check", str(model), "--kernel", self.kernel.name, "--backend", spec, "--out", str(out), *options]
        status, printed = _command.run(arguments + ["--strict"] * self.is_strict, self.folder)
        if why_not_isolated:
            printed += (
                f"\n{self.kernel.name} ran in this process, which a crash in it would end. "
                f"It could not be sent to a worker: {why_not_isolated}"
            )

        def describe(repro: Path) -> tuple[dict[str, int], str, list[Any]]:
            if callable(self.reference):
                require_faithful_export(self.reference, repro, self.kernel.device or "cpu")
            inputs = load_tensors(repro / "test_data_set_0", "input")
            dims = extents_in(ports, inputs)
            return dims, replay(dims), inputs

        return read_report(out, status, printed, self.out is not None, describe)


def check(
    function: Callable[..., Any],
    reference: Reference,
    inputs: Sequence[str] | None = None,
    dims: Dims | None = None,
    device: str = "cpu",
    cases: int | None = None,
    seed: int = 0,
    strict: bool = False,
    out: str | os.PathLike[str] | None = None,
) -> Report:
    """Checks `function` against `reference` over many shapes and kinds of values.

    Args:
        function: Takes arrays and returns one or several. It declines a shape by raising NotImplementedError. The
            arrays are NumPy's with an ONNX reference on the CPU, and otherwise PyTorch's, on `device`.
        reference: An ONNX model or its path, whose symbolic dimensions are drawn; or a PyTorch function or module.
        inputs: For a PyTorch reference, the type of each argument, such as `["f16[B, T, 128]", "f16[128]"]`.
        dims: Fixes or bounds dimensions, as in `{"B": 2, "T": (1, 512), "K": (32, 256, 32)}`. The last has a step.
        device: A PyTorch device.
        cases: How many, in place of the default.
        seed: Decides all that is drawn.
        strict: Also fail right results that were computed in 16 bits throughout, or with rough functions.
        out: A folder to keep the report and the repros in.

    Raises:
        ExportError: A PyTorch reference has an operation that ONNX lacks.
        AssayError: The check could not be made for another reason.
    """
    if callable(reference) == (inputs is None) or isinstance(inputs, str):
        raise ValueError('a PyTorch reference, and no other, needs inputs, such as inputs=["f16[B, T, 128]"]')
    types = list(map(InputType.parse, inputs or []))
    bounds = {name: bounds_of(name, given) for name, given in (dims or {}).items()}
    device = str(device)
    kernel = Kernel(function, name_of(function, "function"), device if callable(reference) or device != "cpu" else None)
    # The export has made numbers of these.
    fixed = {
        name: low for name, (low, high, _) in bounds.items() if low == high and any(name in t.dimensions for t in types)
    }

    options = ["--seed", str(seed), "--timeout", TIMEOUTS.get(device, TIMEOUTS["other"])]
    options += ["--jobs", str(min(MOST_JOBS, len(os.sched_getaffinity(0))))]
    options += [] if cases is None else ["--cases", str(cases)]
    options += [f"--dim={name}={low}:{high}:{step}" for name, (low, high, step) in bounds.items() if name not in fixed]

    is_path = isinstance(reference, str | os.PathLike)
    names = [
        variable_of(function, kernel.name),
        repr(str(reference)) if is_path else variable_of(reference, "reference"),
    ]

    def replay(extents: dict[str, int]) -> str:
        given: dict[str, object] = {"inputs": inputs and list(inputs), "dims": fixed | extents}
        given |= {"device": device != "cpu" and device, "cases": cases, "seed": seed, "strict": strict}
        keywords = [f"{key}={value!r}" for key, value in given.items() if value]
        return f"assay.assert_correct({', '.join([*names, *keywords])})"

    with tempfile.TemporaryDirectory(prefix="assay-") as scratch, Workers(kernel, Path(scratch), True) as workers:
        model = export_for_types(reference, types, bounds, device) if callable(reference) else reference
        run = Run(kernel, reference, Path(scratch), strict, out)
        return run.report(workers, onnx_file(model, run.folder), options, replay)


def assert_correct(
    function: Callable[..., Any],
    reference: Reference,
    inputs: Sequence[str] | None = None,
    dims: Dims | None = None,
    device: str = "cpu",
    cases: int | None = None,
    seed: int = 0,
    strict: bool = False,
    out: str | os.PathLike[str] | None = None,
) -> Report:
    """As `check`, but raises AssertionError with the report unless that is `ok`."""
    __tracebackhide__ = True  # For pytest.
    report = check(function, reference, inputs, dims, device, cases, seed, strict, out)
    if report.findings:  # The first line is all that pytest's summary shows.
        worst = report.findings[0]
        first_line = worst.detail.partition("\n")[0]
        raise AssertionError(f"{worst.smallest}: {first_line}\n\n{report}")
    if not report.ok:
        raise AssertionError(str(report))
    return report


def assert_close(outputs: Any, reference: Reference, inputs: Any, strict: bool = False) -> None:
    """Raises AssertionError unless `outputs` are a right result of `reference` for `inputs`.

    Each of `outputs` and `inputs` is one array of NumPy or PyTorch, or several. The tolerance of each element is
    derived from the reference's operations and from these very inputs.
    """
    __tracebackhide__ = True
    arrays = list(map(to_numpy, as_list(inputs)))
    results = list(map(to_numpy, as_list(outputs)))
    kernel = Kernel(lambda *_: results, "outputs", None)
    with tempfile.TemporaryDirectory(prefix="assay-") as scratch, Workers(kernel, Path(scratch), False) as workers:
        run = Run(kernel, reference, Path(scratch), strict)
        if callable(reference):
            samples = [x.detach() if hasattr(x, "detach") else to_torch(to_numpy(x)) for x in as_list(inputs)]
            run.reference = export(reference, samples, [InputType("", array.shape) for array in arrays])
        assert not callable(run.reference)
        for index, array in enumerate(arrays):
            onnx.save_tensor(onnx.numpy_helper.from_array(array), run.folder / f"input_{index}.pb")
        options = [f"--input=input_{index}.pb" for index in range(len(arrays))]
        report = run.report(workers, onnx_file(run.reference, run.folder), options, lambda _: "")
    if report.findings:
        raise AssertionError(report.findings[0].detail)
    if not report.ok:
        raise AssertionError(str(report).splitlines()[-1])
