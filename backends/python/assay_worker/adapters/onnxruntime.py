"""onnxruntime[,provider=...][,optimiser=...][,accuracy=...]."""

import ctypes
from typing import Any

import onnxruntime

from assay_worker.arrays import Array, run_on_arrays, to_tensor
from assay_worker.options import choose
from assay_worker.runtime import PreparedModel, Runtime, Tensor

OPTIMISER_LEVELS = {
    "none": onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL,
    "basic": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC,
    "extended": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED,
    "all": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL,
}
# By default the optimiser trades accuracy for speed around quantized tensors.
ACCURACIES = {
    "full": {"session.qdq_matmulnbits_accuracy_level": "1", "session.disable_double_qdq_remover": "1"},
    "default": {},
}
LOSSY_OPTIMISERS = ["WeightBiasQuantization"]
CPU_PROVIDER = "CPUExecutionProvider"
LOG_ONLY_FATAL = 4
BF16_CODE = 16
BF16_TENSOR = "tensor(bfloat16)"


def short_name(provider: str) -> str:
    return provider.lower().removesuffix("executionprovider")


def to_ort_value(array: Array, declared_type: str) -> Any:
    if declared_type == BF16_TENSOR:
        return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(array, BF16_CODE)
    return onnxruntime.OrtValue.ortvalue_from_numpy(array)


def from_ort_value(value: Any) -> Tensor:
    if value.data_type() != BF16_TENSOR:
        return to_tensor(value.numpy())
    return Tensor("bf16", tuple(value.shape()), ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes()))


class Session:
    def __init__(self, session: Any) -> None:
        self._session = session
        self._inputs = {value.name: value.type for value in session.get_inputs()}
        self._has_bf16 = BF16_TENSOR in [*self._inputs.values(), *(value.type for value in session.get_outputs())]

    def __call__(self, inputs: list[Tensor]) -> list[Tensor]:
        return run_on_arrays(self._run, inputs)

    def _run(self, arrays: list[Array]) -> list[Tensor]:
        feeds = dict(zip(self._inputs, arrays, strict=True))
        if not self._has_bf16:
            return [to_tensor(array) for array in self._session.run(None, feeds)]
        # The plain call knows only NumPy's own types.
        values = {name: to_ort_value(array, self._inputs[name]) for name, array in feeds.items()}
        return [from_ort_value(value) for value in self._session.run_with_ort_values(None, values)]


class OnnxRuntime:
    def __init__(self, provider: str, optimiser: str, accuracy: str) -> None:
        providers = {short_name(name): name for name in onnxruntime.get_available_providers()}
        self._provider = choose("provider", short_name(provider), providers)

        uses_tf32 = self._provider == "CUDAExecutionProvider"
        self._provider_options = {"use_tf32": "0"} if uses_tf32 and accuracy == "full" else {}

        onnxruntime.set_default_logger_severity(LOG_ONLY_FATAL)
        self._options = onnxruntime.SessionOptions()
        self._options.graph_optimization_level = choose("optimiser", optimiser, OPTIMISER_LEVELS)
        self._options.log_severity_level = LOG_ONLY_FATAL
        # Thread pools and an arena cost more to set up than a small case takes to run.
        self._options.intra_op_num_threads = 1
        self._options.inter_op_num_threads = 1
        self._options.enable_cpu_mem_arena = False
        for key, value in choose("accuracy", accuracy, ACCURACIES).items():
            self._options.add_session_config_entry(key, value)
        self._disabled = LOSSY_OPTIMISERS if accuracy == "full" else []
        if self._provider != CPU_PROVIDER:  # A verdict on a provider is about its own kernels.
            self._options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")

        self.name = "onnxruntime"
        self.description = {
            "version": onnxruntime.__version__,
            "device": self._provider,
            "optimiser": optimiser,
            "accuracy": accuracy,
        }
        self.native_ops: list[str] = []

    def prepare(self, onnx_model: bytes, sample_inputs: list[Tensor]) -> PreparedModel:
        session = onnxruntime.InferenceSession(
            onnx_model,
            self._options,
            [self._provider],
            [self._provider_options],
            enable_fallback=0,
            disabled_optimizers=self._disabled,
        )
        return Session(session)


def open_runtime(_argument: str, provider: str = "cpu", optimiser: str = "all", accuracy: str = "full") -> Runtime:
    return OnnxRuntime(provider, optimiser.lower(), accuracy.lower())
