#include "engine/ops/microsoft/inexact.h"

#include "engine/ops/reshape.h"

namespace assay::ops {

const Schema& Inexact::schema() const {
  static const Schema schema{.name = "Inexact",
                             .rule_prefix = "inexact",
                             .domain = internal_domain,
                             .inputs = {{"x", dtypes::floats}, {"radius", dtypes::floats}},
                             .outputs = {{"y"}}};
  return schema;
}

NodeBuilder::Slots Inexact::expand(NodeBuilder& builder, const Node& /*node*/, const NodeBuilder::Slots& inputs) const {
  return {builder.add(Identity{}, {inputs[x]})};
}

}  // namespace assay::ops
