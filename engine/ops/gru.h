#pragma once

#include "engine/op/operator.h"
#include "engine/ops/recurrent.h"

namespace assay::ops {

// ONNX's GRU and RNN, whose only state is h. Directions, lengths and layouts are as in LSTM. RNN has one gate, which is
// its candidate and its next state. GRU's weights hold the gates z, r and n in that order, and with each input clipped:
//   z = gate(Wz.x + Rz.h + bz)    r = gate(Wr.x + Rr.h + br)    h' = (1 - z)*n + z*h
//   n = candidate(Wn.x + Wbn + (linear_before_reset ? r*(Rn.h + Rbn) : Rn.(r*h) + Rbn))
struct Recurrence : SequencePorts {
  enum class Function { gru, rnn };
  Function function = Function::gru;
  Direction direction = Direction::forward;
  std::optional<int64_t> hidden_size;
  bool batch_major = false;
  bool linear_before_reset = false;
  GateFunctions functions;

  struct Step {
    Activation gate;
    Activation candidate;
  };
  bool is_gated() const { return function == Function::gru; }
  int64_t gates() const { return is_gated() ? 3 : 1; }
  SequenceSizes sizes(const Operands& inputs) const { return SequenceSizes::of(inputs, direction, batch_major); }
  // For direction 0 or, if it is bidirectional, 1.
  Step step(int64_t d) const;

  static std::vector<Recurrence> family();
  Recurrence defaults() const { return {.function = function}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const { sizes(inputs).check_lengths(inputs); }
  Numerics numerics(const Operands& /*inputs*/) const { return {.multiplies_matrices = true}; }
};

}  // namespace assay::ops
