"""onnxruntime[,provider=...][,optimiser=...][,accuracy=...][,threads=...][,arena=...]."""

import ctypes
import functools
import importlib.util
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from assay_worker.adapters.onnxruntime_passes import PASSES
from assay_worker.arrays import BF16_BITS, Array, run_on_arrays
from assay_worker.options import DEFAULT_THREADS, choose, is_on, thread_count
from assay_worker.runtime import BackendError, PreparedModel, Runtime, Tensor, UnsupportedError, calling_backend

OPTIMISER_LEVELS = {
    "none": onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL,
    "basic": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC,
    "extended": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED,
    "all": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL,
}
# What trades accuracy for speed around quantized tensors, with the setting that turns it off where it is no pass.
LOSSY_SWITCHES = {
    "DoubleQDQPairsRemover": None,
    "WeightBiasQuantization": None,
    "int8_activations": "session.qdq_matmulnbits_accuracy_level",
}
# A pair of products of u8 and i8 saturates in 16 bits, on an x86 processor without VNNI. On another, this setting only
# keeps some patterns from being fused, and the bugs of those fusions would pass for a loss on purpose.
if re.search(r"^flags\b(?!.*vnni)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
    LOSSY_SWITCHES["saturating_products"] = "session.x64quantprecision"
CPU_PROVIDER = "CPUExecutionProvider"
LOG_ONLY_FATAL = 4
M_PERTURB = -6
BF16_CODE = 16
BF16_TENSOR = "tensor(bfloat16)"
# The types that its plain run() converts to and from NumPy. Tensors of any other go through an OrtValue's memory.
NUMPY_TENSORS = {
    *(f"tensor({name})" for name in ["bool", "string", "float16", "float", "double", "complex64", "complex128"]),
    *(f"tensor({sign}int{bits})" for sign in ["", "u"] for bits in [8, 16, 32, 64]),
}
# Dense tensors need only ONNX Runtime's own package.
HAS_ONNX = importlib.util.find_spec("onnx") is not None


def fill_new_memory() -> None:
    """Has glibc fill what it allocates, so that a kernel which reads unwritten memory is wrong in every run."""
    set_parameter = getattr(ctypes.CDLL(None), "mallopt", None)
    if set_parameter is not None:
        set_parameter(M_PERTURB, 0xB5)


def short_name(provider: str) -> str:
    return provider.lower().removesuffix("executionprovider")


def needs_ort_value(declared_type: str) -> bool:
    return declared_type.startswith("tensor(") and declared_type not in NUMPY_TENSORS


def to_ort_value(array: Array, declared_type: str) -> Any:
    with calling_backend(declines=(Exception,)):  # The value cannot be put to it.
        if declared_type == BF16_TENSOR:
            return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(array, BF16_CODE)
        return onnxruntime.OrtValue.ortvalue_from_numpy(array)


def byte_size(value: Any) -> int:
    """Of the types that NumPy lacks. Older releases cannot be asked for it."""
    name = re.fullmatch(r"tensor\(\D+(\d+).*", value.data_type())
    assert name is not None, "its type has no number of bits"
    return (math.prod(value.shape()) * int(name[1]) + 7) // 8


def packed_ort_value(element_type: int, shape: Any, data: bytes) -> Any:
    with calling_backend(declines=(Exception,)):
        value = onnxruntime.OrtValue.ortvalue_from_shape_and_type(list(shape), element_type)
    assert byte_size(value) == len(data), "ONNX Runtime packs this type otherwise than ONNX"
    if data:
        ctypes.memmove(value.data_ptr(), data, len(data))
    return value


def bytes_of(value: Any) -> bytes:
    size = byte_size(value)
    return ctypes.string_at(value.data_ptr(), size) if size else b""


def from_ort_value(value: Any) -> Any:
    if value.data_type() == BF16_TENSOR:
        return np.frombuffer(bytes_of(value), BF16_BITS).reshape(value.shape())
    with calling_backend():
        return value.numpy()


class Session:
    def __init__(self, session: Any, onnx_model: bytes) -> None:
        self._session = session
        self._onnx_model = onnx_model
        self._inputs = {value.name: value.type for value in session.get_inputs()}
        self._returns_ort_values = any(needs_ort_value(value.type) for value in session.get_outputs())

    def run(self, inputs: list[Tensor]) -> list[Tensor]:
        return run_on_arrays(self._run_arrays, inputs)

    def run_encoded(self, inputs: list[bytes]) -> list[bytes]:
        from assay_worker.encoded import PackedTensor, Signature, pack

        def feed(value: Any, declared_type: str) -> Any:
            if needs_ort_value(declared_type):
                return packed_ort_value(*pack(value))
            return to_ort_value(value, declared_type) if self._returns_ort_values else value

        def fetch(value: Any) -> Any:
            if needs_ort_value(value.data_type()):
                return PackedTensor(value.element_type(), value.shape(), bytes_of(value))
            with calling_backend(declines=(Exception,)):  # An OrtValue gives access only to a tensor.
                return value.numpy()

        signature = Signature(self._onnx_model)
        results = self._call(list(map(feed, signature.decode_inputs(inputs), self._inputs.values())))
        return signature.encode_outputs(list(map(fetch, results)) if self._returns_ort_values else results)

    def _run_arrays(self, arrays: list[Array]) -> list[Any]:
        feeds = [
            to_ort_value(array, declared) if self._returns_ort_values or declared == BF16_TENSOR else array
            for array, declared in zip(arrays, self._inputs.values(), strict=True)
        ]
        results = self._call(feeds)
        return list(map(from_ort_value, results)) if self._returns_ort_values else results

    def _call(self, values: list[Any]) -> list[Any]:
        feeds = dict(zip(self._inputs, values, strict=True))
        run = self._session.run_with_ort_values if self._returns_ort_values else self._session.run
        with calling_backend():
            return list(run(None, feeds))


@functools.cache
def knows_versions(ir_version: int, opsets: tuple[tuple[str, int], ...]) -> bool:
    """Asks ONNX Runtime, with a model that has these versions and no node."""
    from assay_worker.onnx_messages import onnx

    model = onnx.ModelProto(ir_version=ir_version)
    for domain, version in opsets:
        model.opset_import.add(domain=domain, version=version)
    for values in (model.graph.input, model.graph.output):
        values.add(name="x").type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), providers=[CPU_PROVIDER], enable_fallback=0)
    except Exception:
        return False
    return True


def is_too_new(onnx_model: bytes) -> bool:
    from assay_worker.onnx_messages import onnx

    model = onnx.ModelProto.FromString(onnx_model)
    return not knows_versions(model.ir_version, tuple((opset.domain, opset.version) for opset in model.opset_import))


class OnnxRuntime:
    def __init__(self, provider: str, optimiser: str, accuracy: str, threads: str, arena: str) -> None:
        providers = {short_name(name): name for name in onnxruntime.get_available_providers()}
        self._provider = choose("provider", short_name(provider), providers)

        uses_tf32 = self._provider == "CUDAExecutionProvider"
        self._provider_options = {"use_tf32": "0"} if uses_tf32 and accuracy == "full" else {}

        onnxruntime.set_default_logger_severity(LOG_ONLY_FATAL)
        self._level = choose("optimiser", optimiser, OPTIMISER_LEVELS)
        self._threads = thread_count(threads) or 0
        self._has_arena = is_on("arena", arena)
        # Workers share the cores, so an idle thread must not spin.
        self._entries = {"session.intra_op.allow_spinning": "0"}
        if self._provider != CPU_PROVIDER:  # A verdict on a provider is about its own kernels.
            self._entries["session.disable_cpu_ep_fallback"] = "1"
        self._always_off: list[str] = choose("accuracy", accuracy, {"default": [], "full": list(LOSSY_SWITCHES)})
        self._options = self._options_without(self._always_off)
        fill_new_memory()

        is_optimised = optimiser != "none"
        is_in_use = {
            **dict.fromkeys([*LOSSY_SWITCHES, *PASSES], is_optimised),
            "prepacking": True,
            "threads": self._threads != 1,
            "arena": self._has_arena,
            "memory_reuse": True,
            "optimiser": is_optimised,  # For a pass that is newer than the list.
        }
        self.switches = [name for name, is_used in is_in_use.items() if is_used and name not in self._always_off]
        self.lossy_switches = [name for name in self.switches if name in LOSSY_SWITCHES]
        self.name = "onnxruntime"
        self.description = {
            "version": onnxruntime.__version__,
            "device": self._provider,
            "optimiser": optimiser,
            "accuracy": accuracy,
            "threads": threads,
            "arena": arena,
        }
        self.native_ops: list[str] = []
        self.takes_encoded_values = HAS_ONNX

    def _options_without(self, switches: list[str]) -> Any:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = LOG_ONLY_FATAL
        options.graph_optimization_level = OPTIMISER_LEVELS["none"] if "optimiser" in switches else self._level
        options.intra_op_num_threads = 1 if "threads" in switches else self._threads
        options.enable_cpu_mem_arena = self._has_arena and "arena" not in switches
        if "memory_reuse" in switches:
            options.enable_mem_reuse = options.enable_mem_pattern = False
        if "prepacking" in switches:
            options.add_session_config_entry("session.disable_prepacking", "1")
        for key in filter(None, map(LOSSY_SWITCHES.get, switches)):
            options.add_session_config_entry(key, "1")
        for key, value in self._entries.items():
            options.add_session_config_entry(key, value)
        return options

    def prepare(self, onnx_model: bytes, sample_inputs: list[Tensor]) -> PreparedModel:
        return self.prepare_without([], onnx_model, sample_inputs)

    def prepare_without(self, switches: list[str], onnx_model: bytes, sample_inputs: list[Tensor]) -> PreparedModel:
        off = self._always_off + switches
        options = self._options_without(off) if switches else self._options
        try:
            with calling_backend():
                session = onnxruntime.InferenceSession(
                    onnx_model,
                    options,
                    [self._provider],
                    [self._provider_options],
                    enable_fallback=0,
                    disabled_optimizers=[name for name in off if name in PASSES],
                )
        except BackendError as error:
            # It has then not looked at the nodes, so the refusal must not count as finding an invalid one.
            if HAS_ONNX and is_too_new(onnx_model):
                raise UnsupportedError("op", str(error)) from error
            raise
        return Session(session, onnx_model)


def open_runtime(
    _argument: str,
    provider: str = "cpu",
    optimiser: str = "all",
    accuracy: str = "default",
    threads: str = DEFAULT_THREADS,
    arena: str = "on",
) -> Runtime:
    return OnnxRuntime(provider, optimiser.lower(), accuracy.lower(), threads.lower(), arena.lower())
