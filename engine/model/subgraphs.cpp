#include "engine/model/subgraphs.h"

#include <algorithm>
#include <iterator>

#include "engine/base/text.h"

namespace assay {
namespace {

using NewNames = std::map<std::string, std::string>;

std::string take_free_name(const std::string& wish, std::set<std::string>& taken) {
  std::string name = wish;
  for (size_t number = taken.size(); !taken.insert(name).second; ++number) name = text("{}_{}", wish, number);
  return name;
}

// Names that `names` lacks are kept where they are free.
void rename_apart(Model& graph, NewNames names, std::set<std::string>& taken) {
  names.emplace("", "");
  const auto rename = [&](std::string& name) {
    if (!names.contains(name)) names[name] = take_free_name(name, taken);
    name = names[name];
  };
  std::ranges::for_each(graph.initializers, rename, &Model::Initializer::name);
  for (auto* values : {&graph.inputs, &graph.outputs, &graph.intermediates}) {
    std::ranges::for_each(*values, rename, &Model::Value::name);
  }
  for (Model::Node& node : graph.nodes) {
    std::ranges::for_each(node.inputs, rename);
    std::ranges::for_each(node.outputs, rename);
  }
}

Model::Node copying(const std::string& from, const std::string& to) {
  return {.op_type = "Identity", .inputs = {from}, .outputs = {to}};
}

void list_free_names(const Model& graph, Strings& free) {
  std::set<std::string> known = defined_names(graph);
  known.insert(free.begin(), free.end());
  const auto note = [&](const std::string& name) {
    if (!name.empty() && known.insert(name).second) free.push_back(name);
  };
  for (const Model::Node& node : graph.nodes) std::ranges::for_each(node.inputs, note);
  std::ranges::for_each(graph.outputs, note, &Model::Value::name);
}

void list_nodes_within(const Model::Node& node, std::vector<const Model::Node*>& nodes) {
  for (const auto& [name, value] : node.attributes) {
    const auto* subgraph = std::get_if<Subgraph>(&value);
    if (subgraph == nullptr || !subgraph->model) continue;
    for (const Model::Node& inner : subgraph->model->nodes) {
      nodes.push_back(&inner);
      list_nodes_within(inner, nodes);
    }
  }
}

}  // namespace

std::string printable(const Subgraph& subgraph) {
  constexpr size_t most_named = 8;
  if (!subgraph.model) return "{}";
  const std::vector<Model::Node>& nodes = subgraph.model->nodes;
  if (nodes.size() > most_named) return text("{{{} nodes}}", nodes.size());
  Strings types;
  for (const Model::Node& node : nodes) types.push_back(node.op_type);
  return text("{{{}}}", join(types, ","));
}

bool has_subgraphs(const Model::Node& node) {
  return std::ranges::any_of(node.attributes,
                             [](const auto& entry) { return std::holds_alternative<Subgraph>(entry.second); });
}

size_t captured_count(const Model::Node& node) {
  for (const auto& [name, value] : node.attributes) {
    if (const auto* subgraph = std::get_if<Subgraph>(&value)) return std::min(subgraph->captured, node.inputs.size());
  }
  return 0;
}

std::vector<const Model::Node*> inner_nodes(const Model::Node& node) {
  std::vector<const Model::Node*> nodes;
  list_nodes_within(node, nodes);
  return nodes;
}

void edit_subgraphs(Model::Node& node, const std::function<void(Model&)>& edit) {
  for (auto& [name, value] : node.attributes) {
    auto* subgraph = std::get_if<Subgraph>(&value);
    if (subgraph == nullptr) continue;
    Model graph = subgraph->model ? *subgraph->model : Model();
    edit(graph);
    subgraph->model = std::make_shared<const Model>(std::move(graph));
  }
}

std::set<std::string> defined_names(const Model& model) {
  std::set<std::string> names;
  for (const Model::Value& input : model.inputs) names.insert(input.name);
  for (const Model::Initializer& initializer : model.initializers) names.insert(initializer.name);
  for (const Model::Node& node : model.nodes) names.insert(node.outputs.begin(), node.outputs.end());
  return names;
}

void close_subgraphs(Model::Node& node) {
  Strings captured;
  for (const auto& [name, value] : node.attributes) {
    if (const auto* subgraph = std::get_if<Subgraph>(&value)) list_free_names(*subgraph->model, captured);
  }
  edit_subgraphs(node, [&](Model& graph) {
    // One branch may define a name that the other captures.
    std::set<std::string> taken = defined_names(graph);
    for (const std::string& name : captured) graph.inputs.push_back({take_free_name(name, taken)});
  });
  for (auto& [name, value] : node.attributes) {
    if (auto* subgraph = std::get_if<Subgraph>(&value)) subgraph->captured = captured.size();
  }
  node.inputs.insert(node.inputs.end(), captured.begin(), captured.end());
}

void open_subgraphs(Model::Node& node, std::set<std::string>& taken) {
  const size_t count = captured_count(node);
  const Strings captured(node.inputs.end() - static_cast<std::ptrdiff_t>(count), node.inputs.end());
  node.inputs.resize(node.inputs.size() - count);
  edit_subgraphs(node, [&](Model& graph) {
    NewNames names;
    for (auto outer = captured.rbegin(); outer != captured.rend() && !graph.inputs.empty(); ++outer) {
      names[graph.inputs.back().name] = *outer;
      graph.inputs.pop_back();
    }
    rename_apart(graph, std::move(names), taken);
    // ONNX does not let a graph give an outer tensor as its output.
    for (Model::Value& output : graph.outputs) {
      if (std::ranges::count(captured, output.name) == 0) continue;
      output.name = graph.nodes.emplace_back(copying(output.name, take_free_name(output.name, taken))).outputs[0];
    }
  });
}

void splice(Model& model, size_t index, Model graph, const Strings& inputs) {
  const Strings outputs = model.nodes[index].outputs;
  NewNames names;
  for (size_t i = 0; i < inputs.size(); ++i) names[graph.inputs.at(i).name] = inputs[i];
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].empty()) names.emplace(graph.outputs.at(i).name, outputs[i]);
  }
  std::set<std::string> taken = defined_names(model);
  rename_apart(graph, std::move(names), taken);
  // An output that is also an input, or another output, has a name already.
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string& name = graph.outputs[i].name;
    if (!outputs[i].empty() && name != outputs[i]) graph.nodes.push_back(copying(name, outputs[i]));
  }
  std::ranges::move(graph.initializers, std::back_inserter(model.initializers));
  std::ranges::move(graph.intermediates, std::back_inserter(model.intermediates));
  const auto place = model.nodes.erase(model.nodes.begin() + static_cast<std::ptrdiff_t>(index));
  model.nodes.insert(place, graph.nodes.begin(), graph.nodes.end());
}

}  // namespace assay
