#include "engine/ops/lstm.h"

#include "engine/ops/packed_lstm.h"
#include "engine/ops/reshape.h"

namespace assay::ops {
namespace {

using Kind = Activation::Kind;

constexpr Rule peepholes_shape{"peepholes_shape", "The peepholes fit the directions and hidden size"};

LstmStep step_of(const GateFunctions& functions, int64_t directions, int64_t d) {
  const std::vector<Activation> all = functions.resolve({Kind::sigmoid, Kind::tanh, Kind::tanh}, directions);
  return {all[3 * d], all[3 * d + 1], all[3 * d + 2], functions.clip};
}

}  // namespace

GateBlocks GateBlocks::of(GateOrder order) {
  const std::string_view letters = gate_order_names[static_cast<size_t>(order)];
  const auto block = [&](char gate) { return static_cast<int64_t>(letters.find(gate)); };
  return {block('f'), block('i'), block('c'), block('o')};
}

bool LstmStep::has_default_activations() const {
  return gate.kind == Kind::sigmoid && candidate.kind == Kind::tanh && output.kind == Kind::tanh;
}

const Schema& LSTM::schema() const {
  static const Schema schema = [] {
    Schema lstm = sequence_schema("LSTM", "lstm");
    lstm.inputs.push_back(Port{"initial_c"}.optional());
    lstm.inputs.push_back(Port{"P"}.optional());
    lstm.outputs.push_back(Port{"Y_c"}.optional());
    lstm.rules.push_back(peepholes_shape);
    return lstm;
  }();
  return schema;
}

void LSTM::fields(Fields& f) {
  f(Fields::Name("direction").with(direction_words), direction, direction_names);
  f("hidden_size", hidden_size);
  f("layout", batch_major);
  f("input_forget", input_forget);
  functions.fields(f);
}

SequenceSizes LSTM::sizes(const Operands& inputs) const { return SequenceSizes::of(inputs, direction, batch_major); }

LstmStep LSTM::step(int64_t d) const {
  LstmStep step = step_of(functions, direction == Direction::bidirectional ? 2 : 1, d);
  step.input_forget = input_forget;
  return step;
}

TensorTypes LSTM::infer(const Operands& inputs) const {
  const SequenceSizes size = sizes(inputs);
  size.check_shapes(inputs, hidden_size, 4);
  step(0);

  const auto expect = [&](size_t input, const Shape& shape, const Rule& rule) {
    if (inputs.has(input)) require_shape(schema().input(input).name, inputs, input, shape, rule);
  };
  expect(initial_c, size.state_shape(), state_shape);
  expect(peepholes, {size.directions(), 3 * size.hidden}, peepholes_shape);

  const DType dtype = inputs.dtype(x);
  return {{dtype, size.y_shape()}, {dtype, size.state_shape()}, {dtype, size.state_shape()}};
}

void LSTM::check_values(const Operands& inputs) const { sizes(inputs).check_lengths(inputs); }

const Schema& LSTMCell::schema() const {
  static const Schema schema{.name = "LSTMCell",
                             .rule_prefix = "lstm_cell",
                             .family = "recurrent",
                             .domain = assay_domain,
                             .inputs = {{"x", dtypes::floats}, {"h"}, {"c"}, {"weights"}, Port{"bias"}.optional()},
                             .outputs = {{"next_h"}, {"next_c"}},
                             .rules = {rules::rank, activation_count, activation_known, clip_positive,
                                       hidden_size_matches, weights_shape, recurrent_bias_shape, state_shape}};
  return schema;
}

void LSTMCell::fields(Fields& f) {
  f("gate_order", gate_order, gate_order_names);
  functions.fields(f);
}

LstmStep LSTMCell::step() const { return step_of(functions, 1, 0); }

TensorTypes LSTMCell::infer(const Operands& inputs) const {
  require_rank("x", inputs.shape(x), 2, 2);
  require_rank("h", inputs.shape(h), 2, 2);
  const int64_t hidden = inputs.shape(h)[1];
  require(hidden >= 1, hidden_size_matches, "h has shape {}, with no hidden unit", inputs.shape(h));
  step();

  const Shape state{inputs.shape(x)[0], hidden};
  require_shape("h", inputs, h, state, state_shape);
  require_shape("c", inputs, c, state, state_shape);
  require_shape("weights", inputs, weights, {4 * hidden, inputs.shape(x)[1] + hidden}, weights_shape);
  if (inputs.has(bias)) require_shape("bias", inputs, bias, {4 * hidden}, recurrent_bias_shape);
  return {inputs.type(h), inputs.type(c)};
}

const Schema& LSTMGates::schema() const {
  static const Schema schema{.name = "LSTMGates",
                             .rule_prefix = "lstm_gates",
                             .domain = internal_domain,
                             .inputs = {{"gates", dtypes::floats}, {"c"}, Port{"P"}.optional()},
                             .outputs = {{"states"}},
                             .rules = {rules::rank, state_shape, peepholes_shape}};
  return schema;
}

void LSTMGates::fields(Fields& f) {
  Strings activations{printable(step.gate), printable(step.candidate), printable(step.output)};
  f(Fields::internal("gate_order"), gate_order, gate_order_names);
  f(Fields::internal("activations"), activations);
  f(Fields::internal("clip"), step.clip);
  f(Fields::internal("input_forget"), step.input_forget);
}

TensorTypes LSTMGates::infer(const Operands& inputs) const {
  require_rank("c", inputs.shape(c), 2, 2);
  const int64_t batch = inputs.shape(c)[0];
  const int64_t hidden = inputs.shape(c)[1];
  require_shape("gates", inputs, gates, {batch, 4 * hidden}, state_shape);
  if (inputs.has(peepholes)) require_shape("P", inputs, peepholes, {3 * hidden}, peepholes_shape);
  return {{inputs.dtype(c), {batch, 2 * hidden}}};
}

// An LSTM of one step, since no other standard operator has all of the activations.
NodeBuilder::Slots LSTMCell::expand(NodeBuilder& builder, const Node& /*node*/,
                                    const NodeBuilder::Slots& inputs) const {
  const OutputSlot leading_axis = builder.list({0});
  const auto widened = [&](size_t input) {
    return inputs[input] ? builder.add(Unsqueeze{}, {inputs[input], leading_axis}) : OutputSlot{};
  };
  const NodeBuilder::Slots outputs = add_packed_lstm(builder, LSTM{.functions = functions},
                                                     {.x = widened(x),
                                                      .weights = widened(weights),
                                                      .bias = widened(bias),
                                                      .gate_order = gate_order,
                                                      .initial_h = widened(h),
                                                      .initial_c = widened(c)});
  return {builder.add(Squeeze{}, {outputs[LSTM::y_h], leading_axis}),
          builder.add(Squeeze{}, {outputs[LSTM::y_c], leading_axis})};
}

}  // namespace assay::ops
