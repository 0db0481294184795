#pragma once

#include "engine/op/operator.h"

// Operators that keep the bytes of their first input and change at most its shape.
namespace assay::ops {

struct Identity {
  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

struct Reshape {
  bool allow_zero = false;  // Otherwise a 0 in the shape copies the input's extent.

  const Schema& schema() const;
  void fields(Fields& f) { f("allowzero", allow_zero); }
  TensorTypes infer(const Operands& inputs) const;
};

// Into a matrix whose rows are the axes before `axis`.
struct Flatten {
  int64_t axis = 1;

  const Schema& schema() const;
  void fields(Fields& f) { f({"axis", Role::axis}, axis); }
  TensorTypes infer(const Operands& inputs) const;
};

struct Squeeze {
  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
};

struct Unsqueeze {
  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
};

}  // namespace assay::ops
