#include "conformance/case/ports.h"

#include <algorithm>

#include "engine/ops/catalog.h"

namespace assay {
namespace {

NodePort port_among(const Model::Node& node, std::vector<Port> Schema::* side, size_t index) {
  if (const Operator* op = find_operator(node.domain, node.op_type)) {
    const std::vector<Port>& ports = op->schema().*side;
    if (index < ports.size() || (!ports.empty() && ports.back().is_variadic)) {
      const Port& port = ports[std::min(index, ports.size() - 1)];
      return {operator_key(node.domain, node.op_type), std::string(port.name), port};
    }
  }
  return {operator_key(node.domain, node.op_type), text("{}{}", side == &Schema::inputs ? "input" : "output", index)};
}

// What is an input today was an attribute of the same name in an older opset, such as the axes of a reduction.
Role role_of_input(const Model::Node& node, std::string_view name) {
  const Operator* op = find_operator(node.domain, node.op_type);
  if (op == nullptr) return Role::none;
  const auto found = std::ranges::find(op->schema().inputs, name, &Port::name);
  return found == op->schema().inputs.end() ? Role::none : found->role;
}

}  // namespace

std::string NodePort::label(const Case& source) const {
  const auto is_own = [&](const Model::Node& node) { return operator_key(node.domain, node.op_type) == op; };
  return std::ranges::all_of(source.model->nodes, is_own) ? name : op + "." + name;
}

NodePort input_port(const Model::Node& node, size_t index) { return port_among(node, &Schema::inputs, index); }
NodePort output_port(const Model::Node& node, size_t index) { return port_among(node, &Schema::outputs, index); }

NodePort port_reading(const Case& source, std::string_view tensor) {
  std::optional<NodePort> first;
  for (const Model::Node& node : source.model->nodes) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] != tensor) continue;
      NodePort port = input_port(node, i);
      if (port.port.is_static) return port;
      if (!first) first = std::move(port);
    }
  }
  return first.value_or(NodePort{"graph", "input"});
}

std::vector<NodePort> attribute_ports(const Model::Node& node) {
  std::vector<NodePort> ports;
  if (node.attributes.empty()) return ports;
  const std::vector<AttributeSpec> specs = attribute_specs(node);
  for (const auto& [name, value] : node.attributes) {
    const auto spec = std::ranges::find(specs, name, &AttributeSpec::name);
    ports.push_back({operator_key(node.domain, node.op_type),
                     name,
                     {.role = spec != specs.end() ? spec->role : role_of_input(node, name)}});
  }
  return ports;
}

std::vector<AttributeSpec> attribute_specs(const Model::Node& node) {
  const Operator* op = find_operator(node.domain, node.op_type);
  return op == nullptr ? std::vector<AttributeSpec>() : op->attribute_specs();
}

}  // namespace assay
