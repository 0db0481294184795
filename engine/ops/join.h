#pragma once

#include "engine/op/operator.h"

// Joining tensors along an axis, and parting them again.
namespace assay::ops {

struct Concat {
  int64_t axis = 0;

  const Schema& schema() const;
  void fields(Fields& f) { f(Fields::required("axis", Role::axis), axis); }
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// Joins equal shapes along a new axis. A negative axis counts from the end of the output.
struct Stack {
  int64_t axis = 0;

  const Schema& schema() const;
  void fields(Fields& f) { f({"axis", Role::new_axis}, axis); }
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// By the sizes in input 1, or into num_outputs parts of which the last may be smaller.
struct Split {
  int64_t axis = 0;
  std::optional<int64_t> num_outputs;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

}  // namespace assay::ops
