#pragma once

#include "engine/op/operator.h"
#include "engine/ops/recurrent.h"

namespace assay::ops {

// The order of the four blocks of H rows in weights and biases: forget, input, candidate, output.
enum class GateOrder { fico, iofc, ifco };
inline constexpr std::array<std::string_view, 3> gate_order_names{"fico", "iofc", "ifco"};

// Which block holds each gate.
struct GateBlocks {
  int64_t forget;
  int64_t input;
  int64_t candidate;
  int64_t output;

  static GateBlocks of(GateOrder order);
};

// One direction's step from gate inputs to states. With peepholes p, and each gate input clipped last:
//   i = gate(ai + pi*c)    f = input_forget ? 1 - i : gate(af + pf*c)    c' = f*c + i*candidate(ac)
//   o = gate(ao + po*c')   h' = o*output(c')
struct LstmStep {
  Activation gate;
  Activation candidate;
  Activation output;
  std::optional<float> clip;
  bool input_forget = false;

  bool has_default_activations() const;
};

// ONNX's LSTM: dynamic when it has lengths, else static. Weights are in iofc order, peepholes in iof.
// Y is indexed by input time, and is zero past an item's length. After zero steps the final states are zero.
struct LSTM {
  enum Inputs : size_t { x, w, r, bias, lengths, initial_h, initial_c, peepholes };
  enum Outputs : size_t { y, y_h, y_c };
  Direction direction = Direction::forward;
  std::optional<int64_t> hidden_size;
  bool batch_major = false;
  bool input_forget = false;
  GateFunctions functions;

  SequenceSizes sizes(const Operands& inputs) const;
  // For direction 0 or, if it is bidirectional, 1.
  LstmStep step(int64_t d) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
  Numerics numerics(const Operands& /*inputs*/) const { return {.multiplies_matrices = true}; }
};

// One step: x [B,I], h and c [B,H], packed weights [4H, I+H] whose rows hold W then R, and a bias [4H].
struct LSTMCell {
  enum Inputs : size_t { x, h, c, weights, bias };
  enum Outputs : size_t { next_h, next_c };
  GateOrder gate_order = GateOrder::fico;
  GateFunctions functions;

  LstmStep step() const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  Numerics numerics(const Operands& /*inputs*/) const { return {.multiplies_matrices = true}; }
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// The elementwise part of a step, made by lowering: gate inputs [B,4H], c [B,H] and peepholes [3H] in iof order
// give [B,2H], each row holding h' then c'.
struct LSTMGates {
  enum Inputs : size_t { gates, c, peepholes };
  GateOrder gate_order = GateOrder::fico;
  LstmStep step{{Activation::Kind::sigmoid}, {Activation::Kind::tanh}, {Activation::Kind::tanh}};

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
};

}  // namespace assay::ops
