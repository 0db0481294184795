#pragma once

#include "engine/op/node.h"

namespace assay::ops {

// x * sigmoid(alpha * x)
struct Swish {
  float alpha = 1;

  const Schema& schema() const;
  void fields(Fields& f) { f("alpha", alpha); }
  TensorTypes infer(const Operands& inputs) const { return {inputs.type(0)}; }
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

}  // namespace assay::ops
