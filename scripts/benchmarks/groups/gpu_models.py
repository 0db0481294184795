"""opencl's ResNet-18 at batch 32 and Attention at (8, 16, 1024, 64), against PyTorch in f32 without TF32"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.comparison import Comparison
from benchmarks.gpu import SPEC, cuda_torch
from benchmarks.timing import time_call, time_engine


def resnet18(torch: Any) -> Any:
    """With drawn weights, and each normalization folded into its convolution."""
    nn = torch.nn

    def block(channels: int, width: int) -> Any:
        stride = width // channels
        path = nn.Sequential(nn.Conv2d(channels, width, 3, stride, 1), nn.ReLU(), nn.Conv2d(width, width, 3, 1, 1))
        module = nn.ModuleList([path, nn.Conv2d(channels, width, 1, stride) if stride > 1 else nn.Identity()])
        module.forward = lambda x: (module[0](x) + module[1](x)).relu()
        return module

    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    stem = [nn.Conv2d(3, 64, 7, 2, 3), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000)]
    return nn.Sequential(*stem, *map(block, widths, widths[1:]), *head).eval()


def run() -> Iterator[Comparison]:
    torch = cuda_torch()
    q, k, v = torch.randn(3, 8, 16, 1024, 64, device="cuda")
    peer = time_call(partial(torch.nn.functional.scaled_dot_product_attention, q, k, v), torch.cuda.synchronize)
    ours = time_engine(SPEC, ["Attention"])["Attention"]
    yield Comparison("Attention", ours.ms, "PyTorch", peer)

    model, images = resnet18(torch), torch.randn(32, 3, 224, 224)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "resnet18.onnx")
        torch.onnx.export(model, (images,), file, dynamo=False, opset_version=17)
        ours = time_engine(SPEC, ["model/resnet18"], [file])["model/resnet18"]
    peer = time_call(partial(model.cuda(), images.cuda()), torch.cuda.synchronize)
    yield Comparison("ResNet-18, batch 32", ours.ms, "PyTorch", peer)
