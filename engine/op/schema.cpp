#include "engine/op/schema.h"

#include <algorithm>

namespace assay {

Schema Schema::with_history(History changes) && {
  history = std::move(changes);
  return std::move(*this);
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
