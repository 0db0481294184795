// Variations of the graphs that a node holds.
#include "engine/model/subgraphs.h"

#include <algorithm>

#include "conformance/case/edits.h"
#include "conformance/case/validation.h"
#include "conformance/triage/shrink/variation.h"
#include "engine/ops/control_flow.h"

namespace assay::shrink {
namespace {

void erase_dead_nodes(Model& graph) {
  std::set<std::string> needed;
  for (const Model::Value& output : graph.outputs) needed.insert(output.name);
  for (auto node = graph.nodes.end(); node != graph.nodes.begin();) {
    --node;
    if (std::ranges::any_of(node->outputs, [&](const std::string& name) { return needed.contains(name); })) {
      needed.insert(node->inputs.begin(), node->inputs.end());
    } else {
      node = graph.nodes.erase(node);
    }
  }
  std::erase_if(graph.initializers, [&](const Model::Initializer& given) { return !needed.contains(given.name); });
  graph.intermediates.clear();
}

// The output becomes a copy of an input that is declared alike.
void hand_on_input(Model& graph, size_t index) {
  if (index >= graph.outputs.size() || !graph.outputs[index].type.dtype) return;
  Model::Value& output = graph.outputs[index];
  const auto input = std::ranges::find(graph.inputs, output.type, &Model::Value::type);
  if (input == graph.inputs.end()) return;
  const std::set<std::string> taken = defined_names(graph);
  while (taken.contains(output.name)) output.name += '_';
  graph.nodes.push_back(copy_node(input->name, output.name));
}

// All the subgraphs of a node capture the same tensors, which are the last inputs of each and of the node.
void erase_unread_captures(Model::Node& node) {
  const size_t count = captured_count(node);
  std::vector<bool> is_needed(count);
  edit_subgraphs(node, [&](Model& graph) {
    for (size_t i = 0; i < count; ++i) {
      const std::string& name = graph.inputs[graph.inputs.size() - count + i].name;
      const auto reads = [&](const Model::Node& inner) { return std::ranges::count(inner.inputs, name) > 0; };
      if (std::ranges::any_of(graph.nodes, reads) || std::ranges::count(graph.outputs, name, &Model::Value::name) > 0)
        is_needed[i] = true;
    }
  });
  const auto erase_from = [&](auto& inputs) {
    const auto first = static_cast<int64_t>(inputs.size() - count);
    for (auto i = static_cast<int64_t>(count); i-- > 0;) {
      if (!is_needed[i]) inputs.erase(inputs.begin() + first + i);
    }
  };
  edit_subgraphs(node, [&](Model& graph) { erase_from(graph.inputs); });
  erase_from(node.inputs);
  for (auto& [name, value] : node.attributes) {
    if (auto* subgraph = std::get_if<Subgraph>(&value)) subgraph->captured = std::ranges::count(is_needed, true);
  }
}

// For the outputs from `first` up to `end`.
Edit hand_on_inputs(size_t node, size_t first, size_t end) {
  return [=](Case& edited) {
    Model::Node& holder = edited.model.edit().nodes[node];
    edit_subgraphs(holder, [&](Model& graph) {
      for (size_t output = first; output < end; ++output) hand_on_input(graph, output);
      erase_dead_nodes(graph);
    });
    erase_unread_captures(holder);
  };
}

// The shapes that nodes with subgraphs are given, and each one's lists of axes.
std::multiset<Ints> what_decides_inner_shapes(const Case& source) {
  std::multiset<Ints> lists;
  const Graph graph = typed_graph(source);
  for (const LayerId id : graph.layers()) {
    if (!graph.layer(id).op.is<ops::ControlFlow>()) continue;
    for (const OutputSlot operand : graph.layer(id).sources()) {
      if (operand) lists.insert(graph.type(operand).shape);
    }
    Ints axes;
    for (const auto& [name, value] : graph.layer(id).op.attributes()) {
      if (const auto* entries = std::get_if<Ints>(&value)) axes.insert(axes.end(), entries->begin(), entries->end());
    }
    lists.insert(std::move(axes));
  }
  return lists;
}

void undeclare_inner_shapes(Model& model) {
  for (Model::Node& node : model.nodes) {
    edit_subgraphs(node, [](Model& graph) {
      for (Model::Value& input : graph.inputs) input.type.dimensions.reset();
      for (Model::Value& output : graph.outputs) output.type.dimensions.reset();
      graph.intermediates.clear();
      undeclare_inner_shapes(graph);
    });
  }
}

}  // namespace

bool open_outdated_subgraphs(Case& edited, const Case& source) {
  if (std::ranges::none_of(edited.model->nodes, has_subgraphs) ||
      std::ranges::includes(what_decides_inner_shapes(source), what_decides_inner_shapes(edited))) {
    return false;
  }
  undeclare_inner_shapes(edited.model.edit());
  return true;
}

Variations subgraph_variations(const Case& source) {
  Variations all;
  for (size_t index = 0; index < source.model->nodes.size(); ++index) {
    const Model::Node& node = source.model->nodes[index];
    if (!has_subgraphs(node)) continue;
    // A Loop's body has one output more than the Loop: its condition.
    const size_t outputs = node.outputs.size() + 1;
    all.push_back({.apply = hand_on_inputs(index, 0, outputs)});
    for (size_t output = 0; output < outputs; ++output)
      all.push_back({.apply = hand_on_inputs(index, output, output + 1)});
    all.push_back({.apply = hand_on_inputs(index, 0, 0)});
  }
  return all;
}

}  // namespace assay::shrink
