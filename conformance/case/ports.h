#pragma once

#include "conformance/case/case.h"
#include "engine/op/schema.h"
#include "reports/trait.h"

// What the operators say about the inputs, outputs and attributes of a model's nodes.
namespace assay {

// An input, output or attribute of a node. A call of a function has no schema, and its ports are known by number.
struct NodePort {
  std::string op;
  std::string name;
  Port port;  // Of an attribute, only the role is set.

  reports::Trait trait(reports::Trait::Kind kind, std::string value = {}) const {
    return {kind, op, name, std::move(value)};
  }
  // For people: "Conv.W", or just "W" if the case has no other operator.
  std::string label(const Case& source) const;
};

NodePort input_port(const Model::Node& node, size_t index);
NodePort output_port(const Model::Node& node, size_t index);
// The first port that reads the tensor, or any that takes a shape from it.
NodePort port_reading(const Case& source, std::string_view tensor);
// One for each attribute that the node has, in their order.
std::vector<NodePort> attribute_ports(const Model::Node& node);
// Of every attribute that the node could have.
std::vector<AttributeSpec> attribute_specs(const Model::Node& node);

}  // namespace assay
