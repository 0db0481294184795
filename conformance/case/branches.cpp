#include "conformance/case/branches.h"

#include <algorithm>
#include <set>

#include "backends/reference/reference.h"
#include "engine/graph/import.h"
#include "engine/graph/inference.h"
#include "engine/model/subgraphs.h"

namespace assay {
namespace {

// Only the nodes before `index` that the tensor depends on, so that an unknown operator elsewhere does no harm.
std::optional<Model> cut_before(const PartialModel& partial, size_t index, const std::string& tensor) {
  const Model& model = partial.model;
  Model part{.opsets = model.opsets,
             .inputs = model.inputs,
             .outputs = {{tensor}},
             .initializers = model.initializers,
             .functions = model.functions};
  std::set<std::string> needed{tensor};
  for (size_t earlier = index; earlier-- > 0;) {
    const Model::Node& node = model.nodes[earlier];
    if (std::ranges::none_of(node.outputs,
                             [&](const std::string& name) { return !name.empty() && needed.contains(name); }))
      continue;
    if (partial.unreadable_nodes.contains(earlier)) return std::nullopt;
    needed.insert(node.inputs.begin(), node.inputs.end());
    part.nodes.push_back(node);
  }
  return part;
}

std::optional<bool> find_condition(const PartialModel& partial, size_t index, const Tensors& inputs) {
  const std::optional<Model> part = cut_before(partial, index, partial.model.nodes[index].inputs[0]);
  if (!part) return std::nullopt;
  try {
    Graph graph = import_model(*part);
    infer_types(graph, inputs, reference::evaluate);
    const std::vector<LayerId> layers = graph.inputs();
    const auto given = [&](LayerId id) { return inputs[std::ranges::find(layers, id) - layers.begin()]; };
    const Tensor& value = compute_value(graph, graph.layer(graph.outputs()[0]).source(0), given, reference::evaluate);
    if (value.dtype() == DType::boolean && value.size() == 1) return value.integer(0) != 0;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): whoever judges the If says what is wrong.
  }
  return std::nullopt;
}

// Null unless it fits the node.
const Model* find_branch(const Model::Node& node, bool condition) {
  const auto found = node.attributes.find(condition ? "then_branch" : "else_branch");
  const auto* branch = found == node.attributes.end() ? nullptr : std::get_if<Subgraph>(&found->second);
  const bool fits = branch != nullptr && branch->model->inputs.size() == branch->captured &&
                    branch->captured + 1 == node.inputs.size() && branch->model->outputs.size() == node.outputs.size();
  return fits ? branch->model.get() : nullptr;
}

int64_t node_count_within(const Model& graph) {
  int64_t count = std::ssize(graph.nodes);
  for (const Model::Node& node : graph.nodes) count += std::ssize(inner_nodes(node));
  return count;
}

template <class Entry>
void renumber_after(std::map<size_t, Entry>& by_node, size_t index, size_t new_nodes) {
  std::map<size_t, Entry> renumbered;
  for (auto& [node, entry] : by_node) renumbered.emplace(node > index ? node + new_nodes - 1 : node, std::move(entry));
  by_node = std::move(renumbered);
}

}  // namespace

int64_t inline_taken_branches(PartialModel& partial, const Tensors& inputs) {
  Model& model = partial.model;
  int64_t left_out = 0;
  for (size_t index = 0; index < model.nodes.size();) {
    const Model::Node& node = model.nodes[index];
    const bool is_if = node.domain == onnx_domain && node.op_type == "If" && find_branch(node, true) != nullptr &&
                       find_branch(node, false) != nullptr;
    const std::optional<bool> condition = is_if ? find_condition(partial, index, inputs) : std::nullopt;
    if (!condition) {
      ++index;
      continue;
    }
    left_out += node_count_within(*find_branch(node, !*condition));
    const size_t others = model.nodes.size() - 1;
    splice(model, index, *find_branch(node, *condition), {node.inputs.begin() + 1, node.inputs.end()});
    renumber_after(partial.unreadable_nodes, index, model.nodes.size() - others);
    renumber_after(partial.inner_nodes, index, model.nodes.size() - others);
  }
  return left_out;
}

}  // namespace assay
