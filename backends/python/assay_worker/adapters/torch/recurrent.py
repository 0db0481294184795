"""LSTM, GRU and RNN, on the fused kernels behind torch.nn's modules."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

from assay_worker.adapters.torch.layer import Kernel, Layer, require
from assay_worker.adapters.torch.movement import reverse_within_lengths

# For each of PyTorch's gates in turn, its place among ONNX's.
GATE_ORDERS = {"LSTM": [0, 2, 3, 1], "GRU": [1, 0, 2], "RNN": [0]}
# By the activations of one direction, with ONNX's default first.
FUNCTIONS: dict[str, dict[tuple[str, ...], Any]] = {
    "LSTM": {("sigmoid", "tanh", "tanh"): torch.lstm},
    "GRU": {("sigmoid", "tanh"): torch.gru},
    "RNN": {("tanh",): torch.rnn_tanh, ("relu",): torch.rnn_relu},
}


def find_function(layer: Layer, directions: int) -> Any:
    layer.ignore("hidden_size", "activation_alpha", "activation_beta")
    layer.expect("clip", None)
    layer.expect("input_forget", 0)
    require(layer.op != "GRU" or layer.get("linear_before_reset", 0), "attribute", "GRU without linear_before_reset")
    given = tuple(name.decode().lower() for name in layer.get("activations", []))
    matches = [function for names, function in FUNCTIONS[layer.op].items() if given in ((), names * directions)]
    require(matches, "attribute", f"{layer.op} with other activations")
    return matches[0]


def flat_weights(layer: Layer, w: Tensor, r: Tensor, bias: Tensor | None) -> list[Tensor]:
    order = GATE_ORDERS[layer.op]
    parts = [w, r, *([] if bias is None else bias.chunk(2, 1))]
    return [
        part[direction].unflatten(0, (len(order), -1))[order].flatten(0, 1)
        for direction in range(len(w))
        for part in parts
    ]


def recurrent(
    layer: Layer,
    x: Tensor,
    w: Tensor,
    r: Tensor,
    bias: Tensor | None = None,
    lengths: Tensor | None = None,
    initial_h: Tensor | None = None,
    initial_c: Tensor | None = None,
    peepholes: Tensor | None = None,
) -> list[Tensor]:
    directions, hidden = len(w), r.shape[2]
    function = find_function(layer, directions)
    require(peepholes is None, "other", "LSTM with peepholes")
    require(x.numel(), "shape", f"{layer.op} of an empty input")
    is_batch_first, is_reverse = layer.get("layout", 0), layer.get("direction", "forward") == "reverse"

    def swapped(tensor: Tensor) -> Tensor:
        return tensor.transpose(0, 1).contiguous() if is_batch_first else tensor

    def in_direction(sequence: Tensor) -> Tensor:
        if not is_reverse:
            return sequence
        return sequence.flip(0) if lengths is None else reverse_within_lengths(sequence, lengths)

    x = in_direction(swapped(x))
    steps, batch = x.shape[:2]
    given = [initial_h, initial_c] if layer.op == "LSTM" else [initial_h]
    states = [x.new_zeros(directions, batch, hidden) if state is None else swapped(state) for state in given]
    # After the weights: whether they include biases, one layer, no dropout, no training, whether bidirectional.
    settings = flat_weights(layer, w, r, bias), bias is not None, 1, 0.0, False, directions == 2
    if lengths is None:
        y, *states = function(x, states if layer.op == "LSTM" else states[0], *settings, False)
    else:
        packed = pack_padded_sequence(x, lengths.cpu(), enforce_sorted=False)
        states = [state[:, packed.sorted_indices] for state in states]
        data, *states = function(
            packed.data, packed.batch_sizes, states if layer.op == "LSTM" else states[0], *settings
        )
        y, _ = pad_packed_sequence(PackedSequence(data, *packed[1:]), total_length=steps)
        states = [state[:, packed.unsorted_indices] for state in states]
    y = in_direction(y).reshape(steps, batch, directions, hidden)
    return [y.transpose(0, 1) if is_batch_first else y.transpose(1, 2), *map(swapped, states)]


KERNELS: dict[str, Kernel] = dict.fromkeys(FUNCTIONS, recurrent)
