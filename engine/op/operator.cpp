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
    const bool repeats_port = i >= schema.inputs.size() && !port.mixes_types;
    const DTypeSet allowed = repeats_port          ? DTypeSet{inputs.dtype(i - 1)}
                             : port.dtypes.empty() ? DTypeSet{inputs.dtype(port.like)}
                                                   : port.dtypes;
    if (allowed.contains(inputs.dtype(i))) continue;
    // ONNX gives these types to more operators with each opset, so such a model may well be valid.
    if (is_low_bit(inputs.dtype(i)) && !port.dtypes.empty()) {
      throw Unsupported(Why::dtype, text("{} of {} is unsupported", schema.name, inputs.dtype(i)));
    }
    throw violation_of(rules::input_type, "input {} ({}) is {}, expected {}", i, port.name, inputs.dtype(i), allowed)
        .expecting({.input = i, .dtypes = allowed});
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

std::vector<AttributeSpec> Operator::attribute_specs() const {
  AttributeWriter all;
  const Shared unused_copy(held_->visited(all, false));
  std::vector<AttributeSpec> specs;
  for (const auto& [name, value] : all.entries) {
    if (name.use != Fields::Use::internal) specs.push_back({std::string(name.text), name.role, name.words});
  }
  return specs;
}

AttributeSpec Operator::attribute_spec(std::string_view name) const {
  for (AttributeSpec& spec : attribute_specs()) {
    if (spec.name == name) return std::move(spec);
  }
  return {std::string(name)};
}

Strings Operator::attribute_names() const {
  Strings names;
  for (AttributeSpec& spec : attribute_specs()) names.push_back(std::move(spec.name));
  std::ranges::sort(names);
  return names;
}

Operator Operator::with_attributes(const Attributes& attributes, std::string_view label) const {
  try {
    AttributeReader reader(attributes);
    Operator result(held_->visited(reader, true));
    // ONNX leaves names that start with two underscores to tools, and its checker passes them.
    std::erase_if(reader.unread, [](const auto& attribute) { return attribute.first.starts_with("__"); });
    if (reader.unread.empty()) return result;
    const Rule rule =
        rules::attribute.open_if(schema().onnx_allows_any_attribute, "ONNX lets this operator have unknown attributes");
    violate(rule, "attribute {} is unknown", reader.unread.begin()->first);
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

std::optional<OtherShape> Operator::other_shape(const Operands& inputs) const {
  std::optional<OtherShape> other;
  held_->find_other_shape(inputs, other);
  return other;
}

NodeBuilder::Slots Operator::expand(NodeBuilder& builder, const Node& node, NodeBuilder::Slots inputs) const {
  if (!has_expansion()) throw std::logic_error(text("{} has no expansion", name()));
  inputs.resize(std::max(inputs.size(), schema().inputs.size()));
  held_->expand(builder, node, inputs);
  return inputs;
}

InvalidLayer Operator::invalid(const RuleViolation& violation, std::string_view label) const {
  const std::vector<Rule> all = schema().all_rules();
  const auto listed = std::ranges::find(all, violation.id(), &Rule::id);
  const std::string message = text("{}: {}", label, violation.what());
  const std::optional<OpenRule>& open = violation.rule().open;
  if (listed != all.end())
    return {schema().rule_name(listed->id), message, violation.facts(), open ? open : listed->open};
  // Every output's size is checked, though only an operator that can enlarge a tensor has a rule for it.
  if (violation.id() == rules::size_overflow.id) return {"graph.size_overflow", message, violation.facts(), open};
  // An operator that takes every common type lists no rule for types, yet it or its opset may lack a low-bit one.
  if (violation.id() == rules::input_type.id) return {"graph.input_type", message, violation.facts(), open};
  throw std::logic_error(text("{} enforces the rule {}, which its schema does not list", name(), violation.id()));
}

}  // namespace assay
