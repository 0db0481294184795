#include "engine/ops/swish.h"

#include "engine/op/layout_rule.h"
#include "engine/ops/elementwise.h"

namespace assay::ops {

const Schema& Swish::schema() const {
  static const Schema schema{.name = "Swish",
                             .rule_prefix = "swish",
                             .oldest_opset = 24,
                             .inputs = {{"X", dtypes::floats}},
                             .outputs = {{"Y"}}};
  return schema;
}

void Swish::layout(const LayoutQuery& query, LayoutChoice& choice) const { choice.follow_first_input(query); }

NodeBuilder::Slots Swish::expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const {
  const OutputSlot x = inputs[0];
  const OutputSlot scaled = builder.add(mul, {builder.scalar(node.output().dtype, alpha), x});
  return {builder.add(mul, {x, builder.add(Unary{Unary::Function::sigmoid}, {scaled})})};
}

}  // namespace assay::ops
