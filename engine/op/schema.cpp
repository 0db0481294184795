#include "engine/op/schema.h"

#include <algorithm>

namespace assay {

void OldNode::move_to_input(std::string_view attribute, size_t input) {
  const auto found = attributes.find(attribute);
  if (found == attributes.end()) return;
  const auto* values = std::get_if<Ints>(&found->second);
  if (values == nullptr) violate(rules::attribute, "attribute {} must be a list of integers", attribute);
  new_inputs[input] = Tensor::list(*values);
  attributes.erase(found);
}

const Port& Schema::input(size_t index) const { return inputs.at(std::min(index, inputs.size() - 1)); }
const Port& Schema::output(size_t index) const { return outputs.at(std::min(index, outputs.size() - 1)); }

std::vector<Rule> Schema::all_rules() const {
  std::vector<Rule> all{rules::input_count, rules::output_count, rules::attribute, rules::declared_output};
  const auto limits_type = [](const Port& port) {
    return port.is_variadic || port.dtypes.members().size() < all_dtypes.size();
  };
  if (std::any_of(inputs.begin(), inputs.end(), limits_type)) all.push_back(rules::input_type);
  all.insert(all.end(), rules.begin(), rules.end());
  return all;
}

std::string Schema::rule_name(std::string_view id) const { return text("{}.{}", rule_prefix, id); }

}  // namespace assay
