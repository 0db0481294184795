#include "conformance/case/description.h"

#include <algorithm>

namespace assay {
namespace {

constexpr size_t most_nodes = 12;
constexpr int64_t most_listed_elements = 8;
constexpr int64_t most_values = 40;

bool is_listed(const Tensor& constant) {
  return !is_float(constant.dtype()) && constant.size() <= most_listed_elements;
}

}  // namespace

std::string describe_constant(const Tensor& value) {
  if (!is_listed(value)) return text("const {}", value.type());
  return text("const {}={}", value.type(), value.integers());
}

std::string describe_model(const Model& model) {
  if (model.nodes.size() > most_nodes) return text("a graph of {} nodes", model.nodes.size());
  std::map<std::string, std::string> tensors{{"", "-"}};
  for (const Model::Value& input : model.inputs) tensors[input.name] = text("{} {}", input.name, input.type);
  for (const auto& [name, value] : model.initializers) tensors[name] = text("{} {}", name, describe_constant(value));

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

std::string describe_values(const Model& model, std::span<const Tensor> inputs) {
  Strings lists;
  int64_t total = 0;
  const auto add = [&](const std::string& name, const Tensor& tensor) {
    total += tensor.size();
    Strings elements;
    for (int64_t i = 0; i < tensor.size() && total <= most_values; ++i) elements.push_back(tensor.element_text(i));
    lists.push_back(text("{}=[{}]", name, join(elements, ",")));
  };
  for (size_t i = 0; i < std::min(inputs.size(), model.inputs.size()); ++i) add(model.inputs[i].name, inputs[i]);
  for (const auto& [name, value] : model.initializers) {
    if (!is_listed(value)) add(name, value);
  }
  return total <= most_values ? join(lists) : "";
}

}  // namespace assay
