"""torch[,device=...][,accuracy=...][,threads=...], which runs each ONNX layer on PyTorch's own kernel."""

import warnings

import torch

from assay_worker.adapters.torch import elementwise, indexing, movement, network, recurrent, reductions, windows
from assay_worker.adapters.torch.graph import Graph
from assay_worker.onnx_messages import onnx
from assay_worker.options import DEFAULT_THREADS, choose, thread_count
from assay_worker.runtime import AdapterError, PreparedModel, Runtime, Tensor

FAMILIES = [elementwise, indexing, movement, network, recurrent, reductions, windows]
KERNELS = {name: kernel for family in FAMILIES for name, kernel in family.KERNELS.items()}


def find_device(word: str) -> torch.device:
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())] if word != "cpu" else []
    names = ["cpu", *(["cuda"] if gpus else []), *gpus]
    if word.startswith("cuda") and not gpus:
        raise AdapterError(f"device={word} is not available: PyTorch {torch.__version__} finds no CUDA device")
    return choose("device", word, {name: torch.device(name) for name in names})


class PyTorch:
    def __init__(self, device: str, accuracy: str, threads: str) -> None:
        warnings.simplefilter("ignore")  # Hints about speed and deprecation would bury a failing case's own output.
        self._device = find_device(device)
        if choose("accuracy", accuracy, {"full": True, "default": False}):
            torch.backends.cudnn.allow_tf32 = False
            torch.backends.cuda.matmul.allow_tf32 = False
        if count := thread_count(threads):
            torch.set_num_threads(count)
        torch.set_grad_enabled(False)

        self.name = "torch"
        self.description = {
            "version": str(torch.__version__),
            "device": "CPU" if device == "cpu" else torch.cuda.get_device_name(self._device),
            "accuracy": accuracy,
            "threads": threads,
        }
        self.native_ops: list[str] = []
        self.takes_encoded_values = False

    def prepare(self, onnx_model: bytes, sample_inputs: list[Tensor]) -> PreparedModel:
        graph = Graph(onnx.ModelProto.FromString(onnx_model), KERNELS, self._device)
        graph.try_out(sample_inputs)
        return graph


def open_runtime(
    _argument: str, device: str = "cpu", accuracy: str = "full", threads: str = DEFAULT_THREADS
) -> Runtime:
    return PyTorch(device.lower(), accuracy.lower(), threads.lower())
