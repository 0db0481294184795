#include "conformance/invalid/candidate.h"

#include <algorithm>

#include "backends/reference/reference.h"
#include "engine/graph/import.h"
#include "engine/graph/inference.h"
#include "engine/model/onnx.h"

namespace assay {
namespace {

void check_given_values(const Graph& graph, const Layer& layer) {
  std::vector<std::optional<Operand>> operands(layer.sources().size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!layer.source(i)) continue;
    const TensorInfo& info = graph.tensor(layer.source(i));
    if (layer.op.schema().input(i).is_checked && !info.value) return;
    operands[i] = Operand{info.type.value(), info.value};
  }
  layer.op.check_values(Operands(std::move(operands), layer.output_count()), layer.label());
}

}  // namespace

Candidate Candidate::of(const Case& source) { return {parse_model(source.onnx), source.data.at(0).inputs}; }

Strings Candidate::tensor_names() const {
  Strings names;
  for (const Model::Value& input : model.inputs) names.push_back(input.name);
  for (const Model::Initializer& initializer : model.initializers) names.push_back(initializer.name);
  return names;
}

const Tensor* Candidate::find(std::string_view name) const {
  const auto input = std::ranges::find(model.inputs, name, &Model::Value::name);
  if (input != model.inputs.end()) return &inputs.at(input - model.inputs.begin());
  const auto constant = std::ranges::find(model.initializers, name, &Model::Initializer::name);
  return constant == model.initializers.end() ? nullptr : &constant->value;
}

void Candidate::set(const std::string& name, Tensor value) {
  const auto input = std::ranges::find(model.inputs, name, &Model::Value::name);
  const auto constant = std::ranges::find(model.initializers, name, &Model::Initializer::name);
  if (input != model.inputs.end()) {
    input->type = DeclaredType::exactly(value.type());
    inputs.at(input - model.inputs.begin()) = std::move(value);
  } else if (constant != model.initializers.end()) {
    constant->value = std::move(value);
  } else {
    model.initializers.push_back({name, std::move(value)});
  }
}

void Candidate::erase_if_unread(const std::string& name) {
  for (const Model::Node& node : model.nodes) {
    if (std::ranges::count(node.inputs, name) > 0) return;
  }
  std::erase_if(model.initializers, [&](const Model::Initializer& constant) { return constant.name == name; });
  const auto input = std::ranges::find(model.inputs, name, &Model::Value::name);
  if (input == model.inputs.end()) return;
  inputs.erase(inputs.begin() + (input - model.inputs.begin()));
  model.inputs.erase(input);
}

void Candidate::undeclare_outputs() {
  for (Model::Value& output : model.outputs) output.type = {};
}

Examination examine(const Candidate& candidate) {
  Examination found;
  bool is_typed = false;
  try {
    Graph graph = import_model(candidate.model);
    infer_types(graph, candidate.inputs, reference::evaluate);
    for (const LayerId id : graph.outputs()) found.outputs.push_back(graph.type(graph.layer(id).source(0)));
    is_typed = true;

    const std::vector<LayerId> inputs = graph.inputs();
    for (size_t i = 0; i < inputs.size(); ++i) graph.tensor({inputs[i], 0}).value = candidate.inputs[i];
    for (const LayerId id : graph.layers()) check_given_values(graph, graph.layer(id));
  } catch (const InvalidGraph& error) {
    found.violation = Violation{error.rule(), error.what(), is_typed};
  }
  return found;
}

}  // namespace assay
