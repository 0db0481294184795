"""What the GPU groups share."""

import importlib
from typing import Any

from benchmarks.comparison import UnavailableError

SPEC = "opencl,device=gpu"


def cuda_torch() -> Any:
    """PyTorch, set to compute f32 in f32 and to keep no gradients."""
    cure = "cuBLAS and cuDNN need PyTorch with CUDA: put its python3 on PATH and set ASSAY_BIN=build/bin"
    try:
        torch = importlib.import_module("torch")
    except ImportError as error:
        raise UnavailableError(cure) from error
    if not torch.cuda.is_available():
        raise UnavailableError(cure)
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    torch.set_grad_enabled(False)
    return torch
