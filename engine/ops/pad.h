#pragma once

#include "engine/op/operator.h"

namespace assay::ops {

struct Pad {
  enum Inputs : size_t { data, pads, constant_value, axes };
  enum class Mode { constant, reflect, edge, wrap };
  Mode mode = Mode::constant;

  // For every axis of the input. A negative amount crops, and cropping comes first: the padding repeats what is kept.
  // No amount crops more than the input holds: what goes beyond is taken off the padding at the other end.
  struct Amounts {
    Ints before;
    Ints after;
  };
  static Amounts amounts(const Operands& inputs);

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

}  // namespace assay::ops
