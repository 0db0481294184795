"""Writes ResNet-18, MiniLM and an LSTM into a folder, each with ONNX Runtime's outputs for one input.

Needs torch, safetensors, huggingface_hub, onnx and onnxruntime, and downloads two pretrained models.
"""

import argparse
import shutil
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch.nn import functional


def resnet18(weights: dict[str, Any], x: Any) -> Any:
    def conv(x: Any, name: str, norm: str, stride: int = 1) -> Any:
        kernel = weights[f"{name}.weight"]
        statistics = (weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias"))
        return functional.batch_norm(
            functional.conv2d(x, kernel, None, stride, int(kernel.shape[-1]) // 2), *statistics
        )

    x = functional.max_pool2d(conv(x, "conv1", "bn1", 2).relu(), 3, 2, 1)
    for block in (f"layer{stage}.{index}" for stage in range(1, 5) for index in range(2)):
        halves = f"{block}.downsample.0.weight" in weights
        y = conv(x, f"{block}.conv1", f"{block}.bn1", 2 if halves else 1).relu()
        y = conv(y, f"{block}.conv2", f"{block}.bn2")
        x = (y + (conv(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if halves else x)).relu()
    return functional.linear(functional.adaptive_avg_pool2d(x, 1).flatten(1), weights["fc.weight"], weights["fc.bias"])


def store_data(folder: Path, inputs: dict[str, Any]) -> None:
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    data = folder / "test_data_set_0"
    data.mkdir(exist_ok=True)
    for role, arrays in (
        ("input", [inputs[i.name] for i in session.get_inputs()]),
        ("output", session.run(None, inputs)),
    ):
        for index, array in enumerate(arrays):
            onnx.save_tensor(onnx.numpy_helper.from_array(array), data / f"{role}_{index}.pb")


def export(module: Any, x: Any, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(module.eval(), (x,), folder / "model.onnx", input_names=["x"], dynamo=False)
    store_data(folder, {"x": x.numpy()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    torch.manual_seed(0)

    resnet = torch.nn.Module()
    resnet.forward = partial(resnet18, load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    export(resnet, torch.randn(1, 3, 224, 224), out / "resnet18")
    export(torch.nn.LSTM(64, 128, num_layers=2, bidirectional=True), torch.randn(50, 4, 64), out / "bilstm")

    (out / "minilm").mkdir(exist_ok=True)
    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), out / "minilm/model.onnx")
    tokens = np.random.default_rng(0).integers(1000, 30000, (2, 16))
    mask = (np.arange(16) < np.array([[16], [11]])).astype(np.int64)
    store_data(out / "minilm", {"input_ids": tokens, "attention_mask": mask, "token_type_ids": np.zeros_like(tokens)})


if __name__ == "__main__":
    main()
