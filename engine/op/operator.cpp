#include "engine/op/operator.h"

#include <algorithm>

#include "engine/base/limits.h"
#include "engine/op/layout_rule.h"

namespace assay {
namespace {

class AttributeWriter final : public Fields {
 public:
  struct Entry {
    Name name;
    std::optional<AttributeValue> value;
  };
  std::vector<Entry> entries;

 private:
  void exchange(Name name, std::optional<AttributeValue>& value) override { entries.push_back({name, value}); }
};

class AttributeReader final : public Fields {
 public:
  explicit AttributeReader(Attributes attributes) : unread(std::move(attributes)) {}
  Attributes unread;

 private:
  void exchange(Name name, std::optional<AttributeValue>& value) override {
    if (name.use == Use::internal) return;
    const auto found = unread.find(name.text);
    if (found == unread.end()) {
      require(name.use != Use::required, rules::attribute, "attribute {} is missing", name.text);
      return;
    }
    value = std::move(found->second);
    unread.erase(found);
  }
};

void check_ports(const Schema& schema, const Operands& inputs) {
  require(schema.has_variadic_inputs() || inputs.size() <= schema.inputs.size(), rules::input_count,
          "{} inputs are given, but it takes at most {}", inputs.size(), schema.inputs.size());
  for (size_t i = 0; i < std::max(inputs.size(), schema.inputs.size()); ++i) {
    const Port& port = schema.input(i);
    if (!inputs.has(i)) {
      require(port.is_optional, rules::input_count, "input {} ({}) is missing", i, port.name);
      continue;
    }
    const bool repeats_port = i >= schema.inputs.size();
    const DTypeSet allowed = repeats_port          ? DTypeSet{inputs.dtype(i - 1)}
                             : port.dtypes.empty() ? DTypeSet{inputs.dtype(port.like)}
                                                   : port.dtypes;
    require(allowed.contains(inputs.dtype(i)), rules::input_type, "input {} ({}) is {}, expected {}", i, port.name,
            inputs.dtype(i), allowed);
  }
}

}  // namespace

Operator::Shared::Shared(const Held* held) : held_(held) {}

Attributes Operator::attributes(Listing listing) const {
  AttributeWriter present;
  AttributeWriter defaults;
  const Shared unused_copy(held_->visited(present, false));
  const Shared unused_defaults(held_->visited(defaults, true));

  Attributes listed;
  for (size_t i = 0; i < present.entries.size(); ++i) {
    auto& [name, value] = present.entries[i];
    if (!value || (name.use == Fields::Use::internal && listing != Listing::display)) continue;
    if (name.use == Fields::Use::required || listing == Listing::spelled || value != defaults.entries[i].value) {
      listed.emplace(name.text, std::move(*value));
    }
  }
  return listed;
}

Strings Operator::attribute_names() const {
  AttributeWriter all;
  const Shared unused_copy(held_->visited(all, false));
  Strings names;
  for (const auto& [name, value] : all.entries) {
    if (name.use != Fields::Use::internal) names.emplace_back(name.text);
  }
  std::ranges::sort(names);
  return names;
}

Operator Operator::with_attributes(const Attributes& attributes, std::string_view label) const {
  try {
    AttributeReader reader(attributes);
    Operator result(held_->visited(reader, true));
    if (!reader.unread.empty()) violate(rules::attribute, "attribute {} is unknown", reader.unread.begin()->first);
    return result;
  } catch (const RuleViolation& violation) {
    throw invalid(violation, label);
  }
}

TensorTypes Operator::infer(const Operands& inputs, std::string_view label) const {
  try {
    check_ports(schema(), inputs);
    TensorTypes outputs = held_->infer(inputs);
    for (const TensorType& output : outputs) {
      if (!is_within(Limit::rank, output.rank())) {
        violate(rules::size_overflow, "{}", past_limit(Limit::rank, "an output", output.rank()));
      }
      require(is_addressable(output.shape), rules::size_overflow, "an output of shape {} is too large", output.shape);
    }
    return outputs;
  } catch (const RuleViolation& violation) {
    throw invalid(violation, label);
  }
}

void Operator::check_values(const Operands& inputs, std::string_view label) const {
  try {
    held_->check_values(inputs);
  } catch (const RuleViolation& violation) {
    throw invalid(violation, label);
  }
}

LayoutChoice Operator::layout(const LayoutQuery& query) const {
  LayoutChoice choice{.op = *this};
  choice.inputs.resize(query.inputs.size());
  choice.outputs.resize(query.inputs.output_count());
  held_->layout(query, choice);
  return choice;
}

InvalidGraph Operator::invalid(const RuleViolation& violation, std::string_view label) const {
  const std::vector<Rule> listed = schema().all_rules();
  if (std::none_of(listed.begin(), listed.end(), [&](const Rule& rule) { return rule.id == violation.id(); })) {
    // Every output's size is checked, though only an operator that can enlarge a tensor has a rule for it.
    if (violation.id() == rules::size_overflow.id)
      return {"graph.size_overflow", text("{}: {}", label, violation.what())};
    throw std::logic_error(text("{} enforces the rule {}, which its schema does not list", name(), violation.id()));
  }
  return {schema().rule_name(violation.id()), text("{}: {}", label, violation.what())};
}

}  // namespace assay
