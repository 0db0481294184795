#pragma once

#include "engine/op/operator.h"

namespace assay::ops {

// Softmax, LogSoftmax, and Hardmax, which gives 1 for the first maximum and 0 for the rest.
struct Softmax {
  enum class Function { softmax, log_softmax, hardmax };
  int64_t axis = -1;
  Function function = Function::softmax;

  static std::vector<Softmax> family();

  Softmax defaults() const { return {.function = function}; }
  const Schema& schema() const;
  void fields(Fields& f) { f({"axis", Role::axis}, axis); }
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

}  // namespace assay::ops
