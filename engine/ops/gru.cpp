#include "engine/ops/gru.h"

namespace assay::ops {
namespace {

// In the order of Recurrence::Function.
const std::vector<Schema>& gru_schemas() {
  static const std::vector<Schema> all{sequence_schema("GRU", "gru"), sequence_schema("RNN", "rnn")};
  return all;
}

}  // namespace

std::vector<Recurrence> Recurrence::family() { return family_of<Recurrence>(gru_schemas()); }
const Schema& Recurrence::schema() const { return gru_schemas()[static_cast<size_t>(function)]; }

void Recurrence::fields(Fields& f) {
  f(Fields::Name("direction").with(direction_words), direction, direction_names);
  f("hidden_size", hidden_size);
  f("layout", batch_major);
  if (is_gated()) f("linear_before_reset", linear_before_reset);
  functions.fields(f);
}

Recurrence::Step Recurrence::step(int64_t d) const {
  using Kind = Activation::Kind;
  const int64_t directions = direction == Direction::bidirectional ? 2 : 1;
  if (is_gated()) {
    const std::vector<Activation> all = functions.resolve({Kind::sigmoid, Kind::tanh}, directions);
    return {all[2 * d], all[2 * d + 1]};
  }
  // The attribute's own default has two entries whatever the direction.
  return {.candidate = functions.resolve({Kind::tanh}, functions.activations.size() == 2 ? 2 : directions)[d]};
}

TensorTypes Recurrence::infer(const Operands& inputs) const {
  const SequenceSizes size = sizes(inputs);
  size.check_shapes(inputs, hidden_size, gates());
  step(0);
  return {{inputs.dtype(x), size.y_shape()}, {inputs.dtype(x), size.state_shape()}};
}

}  // namespace assay::ops
