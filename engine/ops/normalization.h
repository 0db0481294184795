#pragma once

#include "engine/op/operator.h"
#include "engine/tensor/permutation.h"

namespace assay::ops {

// With stored statistics. Training mode is unsupported.
struct BatchNormalization {
  enum Inputs : size_t { x, scale, bias, mean, variance };
  float epsilon = 1e-5F;
  float momentum = 0.9F;  // No effect outside training.
  bool training_mode = false;
  Layout data_layout = Layout::channels_first;  // Set by layout inference.

  // An input of rank 1 has a single channel.
  Shape channels_first_shape(const Shape& input) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

}  // namespace assay::ops
