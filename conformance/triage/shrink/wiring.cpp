// Variations of how the nodes of a graph are joined.
#include <algorithm>

#include "conformance/case/edits.h"
#include "conformance/triage/shrink/variation.h"

namespace assay::shrink {
namespace {

bool is_computed(const Case& source, const std::string& name) {
  return !name.empty() && find_given(source, name) == nullptr;
}

// The one tensor that the node gets from other nodes, or else its first operand. Empty if it gets several, has several
// outputs, or is alone.
std::string main_operand(const Case& source, const Model::Node& node) {
  if (source.model->nodes.size() < 2 || node.inputs.empty() || node.outputs.size() != 1) return "";
  std::set<std::string> computed;
  for (const std::string& name : node.inputs) {
    if (is_computed(source, name)) computed.insert(name);
  }
  return computed.empty() ? node.inputs[0] : computed.size() == 1 ? *computed.begin() : "";
}

bool compute_the_same(const Model::Node& a, const Model::Node& b) {
  return &a == &b || (a.outputs.size() == 1 && b.outputs.size() == 1 && a.domain == b.domain &&
                      a.op_type == b.op_type && a.inputs == b.inputs && a.attributes == b.attributes);
}

Edit bypass(size_t index, const std::string& operand) {
  return [=](Case& edited) {
    std::vector<Model::Node>& nodes = edited.model.edit().nodes;
    const std::string result = nodes[index].outputs[0];
    nodes.erase(nodes.begin() + static_cast<int64_t>(index));
    for (Model::Node& node : nodes) std::ranges::replace(node.inputs, result, operand);
  };
}

}  // namespace

bool has_swapped_operands(const Case& source, const Model::Node& node) {
  return node.inputs.size() == 2 && find_given(source, node.inputs[0]) != nullptr &&
         is_computed(source, node.inputs[1]);
}

Variations bypass_variations(const Case& source) {
  Variations all;
  for (size_t index = source.model->nodes.size(); index-- > 0;) {
    const Model::Node& node = source.model->nodes[index];
    const std::string operand = main_operand(source, node);
    if (is_computed(source, operand) && !is_output(source, node.outputs[0]))
      all.push_back({.apply = bypass(index, operand)});
    const auto twin = std::ranges::find_if(source.model->nodes, std::bind_front(compute_the_same, std::cref(node)));
    if (&*twin != &node && !is_output(source, node.outputs[0]))
      all.push_back({.apply = bypass(index, twin->outputs[0])});
  }
  return all;
}

Variation operand_swap(const Case& source, size_t node) {
  return {.change = text("the operands of {} are swapped", source.model->nodes[node].op_type),
          .apply = [=](Case& edited) { std::ranges::reverse(edited.model.edit().nodes[node].inputs); }};
}

Variations order_variations(const Case& source) {
  Variations all;
  for (size_t index = 0; index < source.model->nodes.size(); ++index) {
    if (has_swapped_operands(source, source.model->nodes[index])) all.push_back(operand_swap(source, index));
  }
  return all;
}

Variations stand_in_variations(const Case& source) {
  Variations all;
  const std::vector<Model::Node>& nodes = source.model->nodes;
  // With nothing but stand-ins, a finding would name no operator of the case.
  if (std::ssize(nodes) - std::ranges::count_if(nodes, is_stand_in) < 2) return all;
  for (size_t index = nodes.size(); index-- > 0;) {
    const std::string operand = main_operand(source, nodes[index]);
    if (operand.empty() || is_stand_in(nodes[index])) continue;
    const Model::Node stand_in = stand_in_for(operand, nodes[index].outputs[0]);
    all.push_back({.apply = [=](Case& edited) { edited.model.edit().nodes[index] = stand_in; }});
  }
  return all;
}

}  // namespace assay::shrink
