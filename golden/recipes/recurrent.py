"""LSTM, GRU and RNN on PyTorch's packed sequences, and single LSTM steps."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
import torch
from torch.nn.utils import rnn

from recipes.case import Case, onnx_runtime, pytorch, tensorflow
from recipes.inputs import Input, given, normal

STEPS, INPUT, HIDDEN = 5, 3, 4
# One letter for each block of weights: ONNX's order, then PyTorch's.
GATES = {"LSTM": ("iofc", "ifco"), "GRU": ("zrh", "rzh"), "RNN": ("h", "h")}


def _regrouped(blocks: Any, order: str, wanted: str) -> Any:
    by_gate = dict(zip(order, blocks.chunk(len(order)), strict=True))
    return torch.cat([by_gate[gate] for gate in wanted])


def _inputs(op: str, lengths: list[int], directions: int, batch_first: bool = False) -> list[Input]:
    rows = len(GATES[op][0]) * HIDDEN
    batch = len(lengths)
    x = normal(batch, STEPS, INPUT) if batch_first else normal(STEPS, batch, INPUT)
    state = normal(batch, directions, HIDDEN) if batch_first else normal(directions, batch, HIDDEN)
    weights = [normal(directions, *shape, scale=0.5) for shape in ((rows, INPUT), (rows, HIDDEN), (2 * rows,))]
    return [x, *weights, given(lengths, np.int32), *[state] * (2 if op == "LSTM" else 1)]


def _run_packed(op: str, options: dict[str, Any], x: Any, w: Any, r: Any, b: Any, lengths: Any, *states: Any) -> Any:
    directions = len(w)
    layer = getattr(torch.nn, op)(INPUT, HIDDEN, bidirectional=directions == 2, dtype=torch.float64, **options)
    for d, suffix in enumerate(("_l0", "_l0_reverse")[:directions]):
        for name, blocks in zip(
            ("weight_ih", "weight_hh", "bias_ih", "bias_hh"), (w[d], r[d], *b[d].chunk(2)), strict=True
        ):
            getattr(layer, name + suffix).data = _regrouped(blocks, *GATES[op])

    batch_first = layer.batch_first
    # ONNX's batch-major layout reorders the states too, and PyTorch's does not.
    swapped = partial(torch.transpose, dim0=0, dim1=1 if batch_first else 0)
    initial = tuple(map(swapped, states))
    packed = rnn.pack_padded_sequence(x, lengths, batch_first, enforce_sorted=False)
    packed, finals = layer(packed, initial if op == "LSTM" else initial[0])
    y = rnn.pad_packed_sequence(packed, batch_first, total_length=STEPS)[0].unflatten(2, (directions, HIDDEN))
    return [y if batch_first else y.transpose(1, 2), *map(swapped, finals if op == "LSTM" else [finals])]


def _packed(
    op: str, name: str, lengths: list[int], directions: int, options: dict[str, Any], **attributes: Any
) -> Case:
    inputs = _inputs(op, lengths, directions, options.get("batch_first", False))
    direction = "bidirectional" if directions == 2 else "forward"
    return pytorch(
        op, name, partial(_run_packed, op, options), *inputs, hidden_size=HIDDEN, direction=direction, **attributes
    )


def _gru_resetting_first(x: Any, w: Any, r: Any, b: Any, _: Any, state: Any) -> Any:
    """PyTorch has only the other form."""
    cell = tf.keras.layers.GRUCell(HIDDEN, reset_after=False, dtype="float64")
    cell.build(x.shape[1:])
    cell.set_weights([tf.transpose(w[0]), tf.transpose(r[0]), tf.add_n(tf.split(b[0], 2))])
    states = [state[0]]
    for step in x:
        states.append(cell(step, states[-1:])[0])
    return tf.stack(states[1:])[:, None], states[-1][None]


def _step(order: str, x: Any, h: Any, c: Any, packed: Any, bias: Any = None) -> Any:
    w, r = _regrouped(packed, order, "ifco").split([INPUT, HIDDEN], dim=1)
    biases = [] if bias is None else [_regrouped(bias, order, "ifco"), torch.zeros_like(bias)]
    return torch.lstm_cell(x, (h, c), w, r, *biases)


def cases() -> list[Case]:
    return list(_cases())


def _cases() -> Iterator[Case]:
    full, ragged, short = [STEPS] * 2, [2, STEPS, 1, 4], [3, 1, 2]
    yield _packed("LSTM", "forward", full, 1, {})
    yield _packed("LSTM", "ragged", ragged, 1, {})
    yield _packed("LSTM", "ragged_bidirectional", ragged, 2, {})
    yield _packed("LSTM", "short_bidirectional", short, 2, {})
    yield _packed("LSTM", "batch_major_bidirectional", ragged, 2, {"batch_first": True}, layout=1)
    yield _packed("GRU", "ragged_bidirectional", ragged, 2, {}, linear_before_reset=1)
    yield _packed("GRU", "batch_major", short, 1, {"batch_first": True}, linear_before_reset=1, layout=1)
    yield tensorflow("GRU", "reset_first", _gru_resetting_first, *_inputs("GRU", full, 1), hidden_size=HIDDEN)
    yield _packed("RNN", "ragged_bidirectional", ragged, 2, {})
    yield _packed("RNN", "relu", short, 1, {"nonlinearity": "relu"}, activations=["Relu"])

    one_way = _inputs("LSTM", ragged, 1)
    yield onnx_runtime(
        "LSTM", "reverse_peepholes", *one_way, normal(1, 3 * HIDDEN), hidden_size=HIDDEN, direction="reverse"
    )
    yield onnx_runtime("LSTM", "clip_coupled", *one_way, hidden_size=HIDDEN, clip=0.75, input_forget=1)

    step = normal(2, INPUT), normal(2, HIDDEN), normal(2, HIDDEN), normal(4 * HIDDEN, INPUT + HIDDEN, scale=0.5)
    yield pytorch("LSTMCell", "no_bias", partial(_step, "fico"), *step)
    for order in ("fico", "iofc", "ifco"):
        yield pytorch("LSTMCell", order, partial(_step, order), *step, normal(4 * HIDDEN), gate_order=order)
