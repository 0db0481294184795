#pragma once

#include "engine/op/node.h"

namespace assay::ops {

// Only expansions hold it. It gives x, and tells the oracle that the operator's text lets each element be off by its
// radius, which has the same shape. An infinite radius leaves the element unspecified.
struct Inexact {
  enum Inputs : size_t { x, radius };

  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const { return {inputs.type(x)}; }
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

}  // namespace assay::ops
