#include "conformance/case/description.h"

#include <algorithm>

namespace assay {
namespace {

constexpr size_t most_nodes = 8;
constexpr int64_t most_listed_elements = 8;

std::string describe_constant(const Tensor& value) {
  if (is_float(value.dtype()) || value.size() > most_listed_elements) return text("const {}", value.type());
  return text("const {}={}", value.type(), value.integers());
}

}  // namespace

std::string describe_model(const Model& model) {
  if (model.nodes.size() > most_nodes) return text("a graph of {} nodes", model.nodes.size());
  std::map<std::string, std::string> tensors{{"", "-"}};
  for (const Model::Value& input : model.inputs) tensors[input.name] = text("{} {}", input.name, input.type);
  for (const auto& [name, value] : model.initializers) tensors[name] = describe_constant(value);

  Strings nodes;
  for (const Model::Node& node : model.nodes) {
    Strings operands;
    for (const std::string& input : node.inputs) operands.push_back(tensors.try_emplace(input, input).first->second);
    std::string& line = nodes.emplace_back(text("{}({})", node.op_type, join(operands)));
    for (const auto& [name, value] : node.attributes) line += text(" {}={}", name, value);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!node.outputs[i].empty())
        tensors[node.outputs[i]] = i == 0 ? text("#{}", nodes.size()) : text("#{}.{}", nodes.size(), i);
    }
  }
  return join(nodes, "; ");
}

}  // namespace assay
