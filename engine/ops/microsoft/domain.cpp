#include "engine/ops/microsoft/domain.h"

#include <limits>

#include "engine/ops/microsoft/inexact.h"

namespace assay::ops::microsoft {

Schema in_domain(Schema schema, void (*read)(ImportedNode&)) {
  schema.domain = domain;
  // Each release adds attributes, and the domain's version stays 1.
  schema.onnx_allows_any_attribute = true;
  if (read != nullptr) schema.history = {{1, history::From{read}}};
  return schema;
}

void refuse_other_than(ImportedNode& node, std::string_view attribute, const AttributeValue& value) {
  const auto found = node.attributes.find(attribute);
  if (found == node.attributes.end()) return;
  if (found->second != value) {
    throw Unsupported(Why::attribute, text("{} with {}={} is unsupported", node.op.name(), attribute, found->second));
  }
  node.attributes.erase(found);
}

void refuse_inputs(const ImportedNode& node, std::initializer_list<size_t> inputs) {
  for (const size_t input : inputs) {
    if (input >= node.inputs.size() || node.inputs[input].empty()) continue;
    throw Unsupported(Why::op, text("{} with {} is unsupported", node.op.name(), node.op.schema().input(input).name));
  }
}

void require_parameter(const Schema& schema, const Operands& inputs, size_t input, const Shape& expected) {
  if (inputs.has(input)) require_shape(schema.input(input).name, inputs, input, expected, parameter_shape);
}

OutputSlot within(const Parts& parts, OutputSlot x, OutputSlot radius) {
  return parts.builder.add(Inexact{}, {x, parts.expand(radius, parts.shape(x))});
}

OutputSlot specified_where(const Parts& parts, OutputSlot condition, OutputSlot x) {
  const OutputSlot unbounded = parts.number(parts.dtype(x), std::numeric_limits<double>::infinity());
  return within(parts, x, parts.where(condition, parts.number(parts.dtype(x), 0), unbounded));
}

}  // namespace assay::ops::microsoft
