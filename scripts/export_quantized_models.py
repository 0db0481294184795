"""Writes the two quantized models of docs/results.md into a folder in which export_models.py has written ResNet-18.

Needs torch, safetensors, huggingface_hub, onnx and onnxruntime, and downloads a pretrained model.
"""

import argparse
import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_static
from safetensors.torch import load_file

DECODER = "HuggingFaceTB/SmolLM2-135M-Instruct"
MICROSOFT = "com.microsoft"
BLOCK = 32


class Decoder:
    """A Llama in ONNX Runtime's own operators, with a cache and 4-bit weights."""

    def __init__(self, config: dict[str, Any], weights: dict[str, Any]) -> None:
        self.config = config
        self.weights = weights
        self.head_size = config["hidden_size"] // config["num_attention_heads"]
        self.graph = onnx.GraphProto(name="decoder")

    def constant(self, name: str, array: Any) -> str:
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def add(self, op: str, inputs: list[str], outputs: list[str] | None = None, **attributes: Any) -> str:
        outputs = outputs or [f"{op}_{len(self.graph.node)}"]
        self.graph.node.append(helper.make_node(op, inputs, outputs, **attributes))
        return outputs[0]

    def project(self, x: str, name: str, output: str | None = None) -> str:
        n, k = self.weights[name].shape
        blocks = self.weights[name].reshape(n, k // BLOCK, BLOCK)
        scales = np.abs(blocks).max(-1) / 7
        nibbles = (np.rint(blocks / scales[..., None]) + 8).astype(np.uint8)
        packed = self.constant(f"{name}.q4", nibbles[..., ::2] | nibbles[..., 1::2] << 4)
        inputs = [x, packed, self.constant(f"{name}.scales", scales.ravel())]
        return self.add(
            "MatMulNBits", inputs, [output] if output else None, domain=MICROSOFT, K=k, N=n, bits=4, block_size=BLOCK
        )

    def add_and_normalize(self, x: str, skip: str, name: str) -> tuple[str, str]:
        outputs = [f"{name}.normal", "", "", f"{name}.sum"]
        inputs = [x, skip, self.constant(name, self.weights[name])]
        self.add(
            "SkipSimplifiedLayerNormalization", inputs, outputs, domain=MICROSOFT, epsilon=self.config["rms_norm_eps"]
        )
        return outputs[0], outputs[3]

    def attend(self, x: str, layer: int, shared: list[str]) -> str:
        heads = self.config["num_key_value_heads"]
        past, present = (
            [f"{when}.{layer}.{part}" for part in ("key", "value")] for when in ("past_key_values", "present")
        )
        for ports, names, length in ((self.graph.input, past, "past"), (self.graph.output, present, "total")):
            shape = ["batch_size", heads, f"{length}_sequence_length", self.head_size]
            ports.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in names)
        inputs = [self.project(x, f"model.layers.{layer}.self_attn.{part}_proj.weight") for part in "qkv"]
        mixed = self.add(
            "GroupQueryAttention",
            [*inputs, *past, *shared],
            [f"mixed.{layer}", *present],
            domain=MICROSOFT,
            num_heads=self.config["num_attention_heads"],
            kv_num_heads=heads,
            do_rotary=1,
        )
        return self.project(mixed, f"model.layers.{layer}.self_attn.o_proj.weight")

    def lengths_and_angles(self) -> list[str]:
        one = self.constant("one", [1])
        last = self.add("Sub", [self.add("ReduceSum", ["attention_mask", one], keepdims=0), one])
        total = self.add("Gather", [self.add("Shape", ["attention_mask"]), self.constant("second", 1)])
        steps = self.config["rope_theta"] ** -(np.arange(0, self.head_size, 2) / self.head_size)
        angles = np.outer(np.arange(self.config["max_position_embeddings"]), steps)
        tables = [self.constant(wave.__name__, wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]
        return [*(self.add("Cast", [length], to=TensorProto.INT32) for length in (last, total)), *tables]

    def model(self) -> onnx.ModelProto:
        for name, length in (("input_ids", "sequence_length"), ("attention_mask", "total_sequence_length")):
            self.graph.input.append(helper.make_tensor_value_info(name, TensorProto.INT64, ["batch_size", length]))
        shape = ["batch_size", "sequence_length", self.config["vocab_size"]]
        self.graph.output.append(helper.make_tensor_value_info("logits", TensorProto.FLOAT, shape))
        shared = self.lengths_and_angles()
        table = "model.embed_tokens.weight"
        residual = self.add("Gather", [self.constant(table, self.weights[table]), "input_ids"])
        layers = range(self.config["num_hidden_layers"])
        norms = [*(f"model.layers.{layer}.input_layernorm.weight" for layer in layers), "model.norm.weight"]
        scale = self.constant(norms[0], self.weights[norms[0]])
        x = self.add("SimplifiedLayerNormalization", [residual, scale], epsilon=self.config["rms_norm_eps"])
        for layer in layers:
            name = f"model.layers.{layer}"
            x, residual = self.add_and_normalize(
                self.attend(x, layer, shared), residual, f"{name}.post_attention_layernorm.weight"
            )
            gate, up = (self.project(x, f"{name}.mlp.{part}_proj.weight") for part in ("gate", "up"))
            gated = self.add("Mul", [self.add("Mul", [gate, self.add("Sigmoid", [gate])]), up])
            x, residual = self.add_and_normalize(
                self.project(gated, f"{name}.mlp.down_proj.weight"), residual, norms[layer + 1]
            )
        self.project(x, table, "logits")
        opsets = [helper.make_opsetid("", 14), helper.make_opsetid(MICROSOFT, 1)]
        return helper.make_model(self.graph, opset_imports=opsets, ir_version=10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out

    images = iter([{"x": x} for x in np.random.default_rng(0).standard_normal((4, 1, 3, 224, 224), np.float32)])
    quantize_static(
        out / "resnet18/model.onnx", out / "resnet18-qdq.onnx", SimpleNamespace(get_next=lambda: next(images, None))
    )

    config = json.loads(Path(hf_hub_download(DECODER, "config.json")).read_text())
    weights = {name: w.float().numpy() for name, w in load_file(hf_hub_download(DECODER, "model.safetensors")).items()}
    onnx.save(Decoder(config, weights).model(), out / "smollm2-q4.onnx")


if __name__ == "__main__":
    main()
