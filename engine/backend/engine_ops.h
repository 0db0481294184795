#pragma once

#include <memory>

#include "engine/backend/memory.h"
#include "engine/op/node.h"

// Layers that compilation makes and that no backend ever sees.
namespace assay::ops {

// Hands a tensor from one kind of memory to another.
struct Transfer {
  enum class Strategy { copy, import };
  Strategy strategy = Strategy::copy;
  std::shared_ptr<TensorFactory> from;
  std::shared_ptr<TensorFactory> to;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const { return {inputs.type(0)}; }
};

// Checks the i32 lengths of a lowered LSTM by that layer's rule, and gives them as ReverseSequence's i64.
struct WidenLengths {
  int64_t steps = 0;

  static Tensor apply(const Tensor& lengths) { return Tensor::list(lengths.integers()); }

  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const { return {{DType::i64, inputs.shape(0)}}; }
  void check_values(const Operands& inputs) const;
};

// Hands on an input of a layer that has been expanded, once its values have passed that layer's rules.
struct CheckedInput {
  std::shared_ptr<const Node> layer;
  size_t input = 0;

  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const { return {inputs.type(0)}; }
  void check_values(const Operands& inputs) const;
};

// Stands where a constant was, once its values live in kernels and buffers alone.
struct ReleasedConstant {
  TensorType type;

  const Schema& schema() const;
  TensorTypes infer(const Operands& /*inputs*/) const { return {type}; }
};

// False for the layers above, and for inputs, outputs and constants.
bool needs_backend(const Operator& op);

}  // namespace assay::ops
