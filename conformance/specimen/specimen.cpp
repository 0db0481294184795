#include "conformance/specimen/specimen.h"

#include <algorithm>
#include <set>

#include "backends/reference/reference.h"
#include "engine/graph/import.h"
#include "engine/graph/inference.h"
#include "engine/model/onnx.h"
#include "engine/ops/catalog.h"

namespace assay::shrink {
namespace {

Model untyped_model(const Specimen& specimen) {
  Model model = specimen.model;
  for (const Leaf& leaf : specimen.leaves) {
    if (leaf.is_constant) {
      model.initializers.push_back({leaf.name, leaf.values[0]});
    } else {
      model.inputs.push_back({leaf.name, DeclaredType::exactly(leaf.values[0].type())});
    }
  }
  return model;
}

Tensors inputs_of(const Specimen& specimen, size_t set) {
  Tensors inputs;
  for (const Leaf& leaf : specimen.leaves) {
    if (!leaf.is_constant) inputs.push_back(leaf.values[set]);
  }
  return inputs;
}

// Rules on values, as far as those are known without running anything.
void check_leaf_values(const Specimen& specimen, const Graph& graph, const Layer& layer, size_t set) {
  std::vector<std::optional<Operand>> operands(layer.sources().size());
  bool has_rules = false;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!layer.source(i)) continue;
    const TensorInfo& info = graph.tensor(layer.source(i));
    operands[i] = Operand{*info.type, info.value};
    if (!layer.op.schema().input(i).is_checked) continue;
    has_rules = true;
    if (info.value) continue;
    const Leaf* leaf = specimen.leaf(info.name);
    if (leaf == nullptr) return;
    operands[i]->value = leaf->values[set];
  }
  if (has_rules) layer.op.check_values(Operands(std::move(operands), layer.output_count()), layer.label());
}

NodePort port_among(const Model::Node& node, std::vector<Port> Schema::* side, size_t index) {
  if (const Operator* op = find_operator(node.domain, node.op_type)) {
    const std::vector<Port>& ports = op->schema().*side;
    if (index < ports.size() || (!ports.empty() && ports.back().is_variadic)) {
      const Port& port = ports[std::min(index, ports.size() - 1)];
      return {node.op_type, std::string(port.name), port};
    }
  }
  return {node.op_type, text("{}{}", side == &Schema::inputs ? "input" : "output", index)};
}

}  // namespace

Specimen Specimen::of(const Judge& judge) {
  const Case& source = judge.judged();
  Specimen specimen{.model = parse_model(source.onnx),
                    .set_count = source.data.size(),
                    .most_elements = std::max<int64_t>(256, 3 * largest_tensor(*judge.graph()))};
  Model& model = specimen.model;
  for (size_t i = 0; i < model.inputs.size(); ++i) {
    Leaf& leaf = specimen.leaves.emplace_back(Leaf{model.inputs[i].name});
    for (const DataSet& set : source.data) leaf.values.push_back(set.inputs[i]);
  }
  for (const auto& [name, value] : model.initializers) specimen.leaves.push_back({name, {value}, true});
  model.metadata.erase(std::string(computed_in_key));
  model.inputs.clear();
  model.initializers.clear();
  model.intermediates.clear();
  for (Model::Value& output : model.outputs) output.type = {};
  return specimen;
}

const Leaf* Specimen::leaf(std::string_view name) const {
  const auto found = std::ranges::find(leaves, name, &Leaf::name);
  return found == leaves.end() ? nullptr : &*found;
}

bool Specimen::is_output(std::string_view name) const {
  return std::ranges::count(model.outputs, name, &Model::Value::name) > 0;
}

bool Specimen::is_read(std::string_view name) const {
  return std::ranges::any_of(model.nodes, [&](const auto& node) { return std::ranges::count(node.inputs, name) > 0; });
}

int64_t Specimen::leaf_elements() const {
  int64_t total = 0;
  for (const Leaf& entry : leaves) total += entry.values[0].size();
  return total;
}

Strings Specimen::ops() const {
  std::set<std::string> types;
  for (const Model::Node& node : model.nodes) types.insert(node.op_type);
  return {types.begin(), types.end()};
}

void Specimen::prune() {
  const auto is_idle = [&](const std::string& name) { return !is_output(name) && !is_read(name); };
  std::erase_if(leaves, [&](const Leaf& entry) { return is_idle(entry.name); });
  for (Model::Node& node : model.nodes) {
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (output_port(node, i).port.is_optional && is_idle(node.outputs[i])) node.outputs[i].clear();
    }
    for (Strings* names : {&node.inputs, &node.outputs}) {
      while (!names->empty() && names->back().empty()) names->pop_back();
    }
  }
}

Graph Specimen::typed_graph(size_t set) const {
  Graph graph = import_model(untyped_model(*this));
  infer_types(graph, inputs_of(*this, set), reference::evaluate);
  if (largest_tensor(graph) > most_elements) throw Error("a tensor has grown");
  return graph;
}

Case Specimen::to_case() const {
  Model typed = untyped_model(*this);
  const Graph graph = typed_graph();
  const std::vector<LayerId> outputs = graph.outputs();
  for (size_t i = 0; i < outputs.size(); ++i) {
    typed.outputs[i].type = DeclaredType::exactly(graph.type(graph.layer(outputs[i]).source(0)));
  }
  Case made{.ops = ops(), .onnx = serialize_model(typed)};
  for (size_t set = 0; set < set_count; ++set) made.data.push_back({inputs_of(*this, set)});
  return made;
}

std::optional<std::string> Specimen::complaint() const {
  try {
    const Graph graph = typed_graph();
    for (const LayerId id : graph.layers()) {
      for (size_t set = 0; set < set_count; ++set) check_leaf_values(*this, graph, graph.layer(id), set);
    }
  } catch (const Error& error) {
    return error.what();
  }
  return std::nullopt;
}

NodePort input_port(const Model::Node& node, size_t index) { return port_among(node, &Schema::inputs, index); }
NodePort output_port(const Model::Node& node, size_t index) { return port_among(node, &Schema::outputs, index); }

NodePort port_of(const Specimen& specimen, const Leaf& leaf) {
  std::optional<NodePort> first;
  for (const Model::Node& node : specimen.model.nodes) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] != leaf.name) continue;
      NodePort port = input_port(node, i);
      if (port.port.is_static) return port;
      if (!first) first = std::move(port);
    }
  }
  return first.value_or(NodePort{"graph", "input"});
}

int64_t largest_tensor(const Graph& typed) {
  int64_t most = 0;
  for (const LayerId id : typed.layers()) {
    for (const OutputSlot source : typed.layer(id).sources()) {
      if (source) most = std::max(most, typed.type(source).size());
    }
  }
  return most;
}

}  // namespace assay::shrink
