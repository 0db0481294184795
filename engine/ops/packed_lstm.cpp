#include "engine/ops/packed_lstm.h"

#include "engine/ops/shaping.h"

namespace assay {
namespace {

// Returns the hidden size.
int64_t check_packing(const NodeBuilder& builder, const ops::LSTM& lstm, const PackedLstmInputs& inputs) {
  const Shape& x = builder.shape(inputs.x);
  const Shape& weights = builder.shape(inputs.weights);
  require_rank("X", x, 3, 3);
  require_rank("the packed weights", weights, 3, 3);
  const int64_t directions = lstm.direction == ops::Direction::bidirectional ? 2 : 1;
  const int64_t hidden = lstm.hidden_size.value_or(weights[1] / 4);
  require(hidden >= 1, ops::hidden_size_matches, "the hidden size is {}", hidden);
  const int64_t rows = checked_mul(4, hidden);
  require_shape("the packed weights", weights, {directions, rows, checked_add(x[2], hidden)}, ops::weights_shape);
  if (inputs.bias) {
    require_shape("the packed bias", builder.shape(inputs.bias), {directions, rows}, ops::recurrent_bias_shape);
  }
  return hidden;
}

OutputSlot in_onnx_order(NodeBuilder& builder, OutputSlot packed, ops::GateOrder order) {
  if (order == ops::GateOrder::iofc) return packed;
  const NodeBuilder::Slots blocks = add_even_split(builder, packed, 1, 4);
  const ops::GateBlocks at = ops::GateBlocks::of(order);
  return add_concat(builder, {blocks[at.input], blocks[at.output], blocks[at.forget], blocks[at.candidate]}, 1);
}

}  // namespace

NodeBuilder::Slots add_packed_lstm(NodeBuilder& builder, ops::LSTM lstm, const PackedLstmInputs& inputs,
                                   std::string name) {
  try {
    lstm.hidden_size = check_packing(builder, lstm, inputs);
  } catch (const RuleViolation& violation) {
    throw Operator(lstm).invalid(violation, name.empty() ? "LSTM" : text("LSTM '{}'", name));
  }

  const OutputSlot weights = in_onnx_order(builder, inputs.weights, inputs.gate_order);
  const NodeBuilder::Slots w_and_r = add_split(builder, weights, 2, {builder.shape(inputs.x)[2], *lstm.hidden_size});
  OutputSlot bias;
  if (inputs.bias) {
    bias = in_onnx_order(builder, inputs.bias, inputs.gate_order);
    bias = add_concat(builder, {bias, add_zeros(builder, builder.type(bias))}, 1);
  }
  return builder.add_multi(
      std::move(lstm),
      {inputs.x, w_and_r[0], w_and_r[1], bias, inputs.lengths, inputs.initial_h, inputs.initial_c, inputs.peepholes}, 0,
      std::move(name));
}

}  // namespace assay
