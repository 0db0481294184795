#pragma once

#include "engine/op/operator.h"

namespace assay::ops {

struct Slice {
  enum Inputs : size_t { data, starts, ends, axes, steps };

  // For every axis of the input: output index i reads input index first + i * step.
  struct Window {
    Ints first;
    Ints step;
    Shape shape;
  };
  static Window window(const Operands& inputs);

  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

}  // namespace assay::ops
