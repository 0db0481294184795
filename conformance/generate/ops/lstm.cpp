#include "engine/ops/lstm.h"

#include <cmath>

#include "conformance/generate/lengths.h"
#include "conformance/generate/ops/families.h"
#include "conformance/generate/recurrent.h"
#include "engine/ops/gru.h"

namespace assay {
namespace {

using ops::LSTM;

Values draw_weight_values(LayerBuilder& s, const ops::SequenceSizes& size) {
  const double gain = s.is_in_graph() ? 1 : s.draw.one_of({1.0, 1.0, 2.0, 4.0});
  return Values::normal(gain / std::sqrt(static_cast<double>(size.input + size.hidden)));
}

// Now and then large enough to overflow a careless sigmoid or tanh.
Values draw_x_values(LayerBuilder& s) {
  return !s.is_in_graph() && s.draw.percent(7) ? Values::magnitudes(0.1, 300) : Values::normal();
}

struct Sequence {
  OutputSlot x;
  OutputSlot lengths;
};

// In a graph, `size` takes the extents of the data.
Sequence draw_sequence(LayerBuilder& s, ops::SequenceSizes& size, bool is_dynamic) {
  const Shape proposal =
      size.batch_major ? Shape{size.batch, size.steps, size.input} : Shape{size.steps, size.batch, size.input};
  const Values values = draw_x_values(s);
  if (is_dynamic && !s.is_in_graph() && s.draw.percent(40)) {
    const Samples lengths = draw_lengths(s, DType::i32, size.batch, size.steps);
    Samples x = s.draft.sample({s.dtype, proposal}, values);
    poison_padding(x, lengths, size);
    return {s.draft.feed(x), s.draft.feed(lengths)};
  }
  const OutputSlot x = s.data(proposal, values);
  size.steps = s.shape(x)[size.batch_major ? 1 : 0];
  size.batch = s.shape(x)[size.batch_major ? 0 : 1];
  size.input = s.shape(x)[2];
  return {x, is_dynamic ? s.parameter(draw_lengths(s, DType::i32, size.batch, size.steps)) : OutputSlot{}};
}

ops::SequenceSizes draw_directed_sizes(LayerBuilder& s) {
  ops::SequenceSizes size = draw_sequence_sizes(s);
  size.direction = static_cast<ops::Direction>(s.draw.weighted({40, 28, 32}));
  size.batch_major = s.draw.percent(25);
  return size;
}

std::optional<int64_t> draw_hidden_size(LayerBuilder& s, const ops::SequenceSizes& size) {
  return s.draw.percent(95) ? std::optional(size.hidden) : std::nullopt;
}

// Those of ops::SequencePorts.
LayerBuilder::Slots draw_inputs(LayerBuilder& s, ops::SequenceSizes& size, int64_t gates) {
  const bool is_dynamic = s.draw.percent(50);
  s.variant = is_dynamic ? "dynamic" : "static";
  const Sequence sequence = draw_sequence(s, size, is_dynamic);
  const Values weights = draw_weight_values(s, size);
  const int64_t directions = size.directions();
  const int64_t rows = gates * size.hidden;
  return {sequence.x,
          s.parameter(Shape{directions, rows, size.input}, weights),
          s.parameter(Shape{directions, rows, size.hidden}, weights),
          s.draw.percent(65) ? s.parameter(Shape{directions, 2 * rows}, Values::normal(0.5)) : OutputSlot{},
          sequence.lengths,
          s.draw.percent(55) ? s.operand(size.state_shape(), Values::uniform(-1, 1)) : OutputSlot{}};
}

void lstm(LayerBuilder& s) {
  ops::SequenceSizes size = draw_directed_sizes(s);
  const int64_t directions = size.directions();
  const LSTM op{.direction = size.direction,
                .hidden_size = draw_hidden_size(s, size),
                .batch_major = size.batch_major,
                .input_forget = s.draw.percent(15),
                .functions = draw_gate_functions(s.draw, 3 * directions)};
  LayerBuilder::Slots inputs = draw_inputs(s, size, 4);
  inputs.resize(LSTM::peepholes + 1);
  if (s.draw.percent(55)) inputs[LSTM::initial_c] = s.operand(size.state_shape(), Values::normal(1.5));
  if (s.draw.percent(22))
    inputs[LSTM::peepholes] = s.parameter(Shape{directions, 3 * size.hidden}, Values::normal(0.5));
  s.emit(op, inputs);
}

void recurrence(ops::Recurrence op, LayerBuilder& s) {
  ops::SequenceSizes size = draw_directed_sizes(s);
  op.direction = size.direction;
  op.hidden_size = draw_hidden_size(s, size);
  op.batch_major = size.batch_major;
  op.linear_before_reset = op.is_gated() && s.draw.percent(50);
  op.functions = draw_gate_functions(s.draw, (op.is_gated() ? 2 : 1) * size.directions());
  s.emit(op, draw_inputs(s, size, op.gates()));
}

void lstm_cell(LayerBuilder& s) {
  ops::SequenceSizes size = draw_sequence_sizes(s);
  const ops::LSTMCell op{static_cast<ops::GateOrder>(s.draw.between(0, 2)), draw_gate_functions(s.draw, 3)};
  const OutputSlot x = s.data({size.batch, size.input}, draw_x_values(s));
  size.batch = s.shape(x)[0];
  size.input = s.shape(x)[1];
  const Shape state{size.batch, size.hidden};
  s.emit(op, {x, s.operand(state, Values::uniform(-1, 1)), s.operand(state, Values::normal(1.5)),
              s.parameter(Shape{4 * size.hidden, size.input + size.hidden}, draw_weight_values(s, size)),
              s.draw.percent(65) ? s.parameter(Shape{4 * size.hidden}, Values::normal(0.5)) : OutputSlot{}});
}

}  // namespace

Generators lstm_generators() {
  Generators all{{.op = "LSTM", .add_layer = lstm, .default_cases = 600}, {"LSTMCell", lstm_cell}};
  for (const ops::Recurrence& op : ops::Recurrence::family()) {
    const auto layer_builder = [op](LayerBuilder& s) { recurrence(op, s); };
    all.push_back({.op = op.schema().name, .add_layer = layer_builder, .default_cases = op.is_gated() ? 300 : 150});
  }
  return all;
}

}  // namespace assay
