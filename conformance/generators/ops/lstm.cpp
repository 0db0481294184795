#include "engine/ops/lstm.h"

#include <cmath>

#include "conformance/generators/lengths.h"
#include "conformance/generators/ops/families.h"
#include "conformance/generators/recurrent.h"

namespace assay {
namespace {

using Op = ops::LSTM;

Values draw_weight_values(Sketch& s, const ops::SequenceSizes& size) {
  const double gain = s.is_in_graph() ? 1 : s.draw.one_of({1.0, 1.0, 2.0, 4.0});
  return Values::normal(gain / std::sqrt(static_cast<double>(size.input + size.hidden)));
}

// Now and then large enough to overflow a careless sigmoid or tanh.
Values draw_x_values(Sketch& s) {
  return !s.is_in_graph() && s.draw.percent(7) ? Values::magnitudes(0.1, 300) : Values::normal();
}

struct Sequence {
  OutputSlot x;
  OutputSlot lengths;
};

// In a graph, `size` takes the extents of the data.
Sequence draw_sequence(Sketch& s, ops::SequenceSizes& size, bool is_dynamic) {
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

void lstm(Sketch& s) {
  ops::SequenceSizes size = draw_sequence_sizes(s);
  size.direction = static_cast<ops::Direction>(s.draw.weighted({40, 28, 32}));
  size.batch_major = s.draw.percent(25);
  const int64_t directions = size.directions();
  const Op op{.direction = size.direction,
              .hidden_size = s.draw.percent(95) ? std::optional(size.hidden) : std::nullopt,
              .batch_major = size.batch_major,
              .input_forget = s.draw.percent(15),
              .functions = draw_gate_functions(s.draw, 3 * directions)};
  const bool is_dynamic = s.draw.percent(50);
  s.variant = is_dynamic ? "dynamic" : "static";

  Sketch::Slots inputs(Op::peepholes + 1);
  const Sequence sequence = draw_sequence(s, size, is_dynamic);
  inputs[Op::x] = sequence.x;
  inputs[Op::lengths] = sequence.lengths;
  const Values weights = draw_weight_values(s, size);
  inputs[Op::w] = s.parameter(Shape{directions, 4 * size.hidden, size.input}, weights);
  inputs[Op::r] = s.parameter(Shape{directions, 4 * size.hidden, size.hidden}, weights);
  if (s.draw.percent(65)) inputs[Op::bias] = s.parameter(Shape{directions, 8 * size.hidden}, Values::normal(0.5));
  if (s.draw.percent(55)) inputs[Op::initial_h] = s.operand(size.state_shape(), Values::uniform(-1, 1));
  if (s.draw.percent(55)) inputs[Op::initial_c] = s.operand(size.state_shape(), Values::normal(1.5));
  if (s.draw.percent(22)) inputs[Op::peepholes] = s.parameter(Shape{directions, 3 * size.hidden}, Values::normal(0.5));
  s.emit(op, inputs);
}

void lstm_cell(Sketch& s) {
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

Generators lstm_generators() { return {{.op = "LSTM", .sketch = lstm, .default_cases = 600}, {"LSTMCell", lstm_cell}}; }

}  // namespace assay
