#pragma once

#include "engine/op/operator.h"

namespace assay::ops {

// Over no elements, a sum is 0 and a maximum is the type's lowest value; a mean is undefined.
struct Reduce {
  enum Inputs : size_t { data, axes };
  enum class Function { sum, mean, max };
  Function function = Function::sum;
  bool keep_dims = true;
  bool noop_with_empty_axes = false;

  static std::vector<Reduce> family();
  // Ascending, without repeats.
  Ints reduced_axes(const Operands& inputs) const;
  // The input's shape with 1 on every reduced axis.
  Shape kept_shape(const Operands& inputs) const;

  Reduce defaults() const { return {function}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

}  // namespace assay::ops
