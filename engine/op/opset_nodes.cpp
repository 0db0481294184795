#include "engine/op/opset_nodes.h"

#include <algorithm>
#include <utility>

namespace assay {

size_t named_count(const Strings& names) {
  return names.rend() - std::find_if(names.rbegin(), names.rend(), [](const auto& name) { return !name.empty(); });
}

size_t ImportedNode::input_count() const { return named_count(inputs); }

std::optional<int64_t> ImportedNode::declared_rank(const std::string& name) const {
  const DeclaredType type = model.declared_type(name);
  return type.dimensions ? std::optional(std::ssize(*type.dimensions)) : std::nullopt;
}

void ImportedNode::move_to_input(std::string_view attribute, size_t input) {
  if (const std::optional<Ints> values = take<Ints>(attribute)) new_inputs[input] = Tensor::list(*values);
  require(!attributes.contains(attribute), rules::attribute, "attribute {} must be a list of integers", attribute);
}

std::string ImportedNode::add_before(Operator neighbour, Strings its_inputs) {
  before.push_back({std::move(neighbour), std::move(its_inputs), model.unused_name()});
  return before.back().output;
}

void ImportedNode::add_after(Operator neighbour, Strings further_inputs) {
  std::string result = std::exchange(outputs.at(0), model.unused_name());
  further_inputs.insert(further_inputs.begin(), outputs[0]);
  after.insert(after.begin(), {std::move(neighbour), std::move(further_inputs), std::move(result)});
}

}  // namespace assay
