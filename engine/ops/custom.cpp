#include "engine/ops/custom.h"

#include <algorithm>

#include "engine/model/functions.h"

namespace assay::ops {
namespace {

std::vector<Model::Function> reachable_functions(const Model::Node& call, const Model& model) {
  std::vector<const Model::Function*> found;
  const auto note = [&](const Model::Node& node) {
    const Model::Function* function = find_function(model.functions, node);
    if (function != nullptr && std::count(found.begin(), found.end(), function) == 0) found.push_back(function);
  };
  note(call);
  std::vector<Model::Function> functions;
  while (functions.size() < found.size()) {
    Model::Function& function = functions.emplace_back(*found[functions.size()]);
    function.opsets.insert(model.opsets.begin(), model.opsets.end());
    for (const Model::Node& node : function.nodes) note(node);
  }
  return functions;
}

DeclaredType declared_type(const std::string& name, const Model& model) {
  for (const auto* values : {&model.intermediates, &model.outputs}) {
    for (const Model::Value& value : *values) {
      if (value.name == name && value.type.dimensions) return value.type;
    }
  }
  return {};
}

}  // namespace

std::shared_ptr<Custom::Type> Custom::make_type(std::string_view name, std::string_view domain, size_t input_count) {
  auto type = std::make_shared<Type>(Type{std::string(name), std::string(domain)});
  type->schema = {.name = type->name, .rule_prefix = "custom", .domain = type->domain};
  type->schema.inputs.assign(input_count, Port{"input", dtypes::all}.optional());
  return type;
}

Custom::Custom(const Model::Node& node, const Model& model) : parameters(node.attributes) {
  const std::shared_ptr<Type> type = make_type(node.op_type, node.domain, node.inputs.size());
  type->functions = reachable_functions(node, model);
  for (const std::string& output : node.outputs) {
    type->schema.outputs.push_back({.name = "output", .is_optional = output.empty()});
    type->declared_outputs.push_back(declared_type(output, model));
  }
  type_ = type;
}

Custom::Custom(const Operator& replaced, size_t input_count, TensorTypes output_types)
    : parameters(replaced.attributes(Operator::Listing::spelled)), outputs(std::move(output_types)) {
  const Schema& original = replaced.schema();
  const std::shared_ptr<Type> type = make_type(original.name, original.domain, input_count);
  for (size_t i = 0; i < input_count; ++i) type->schema.inputs[i].name = original.input(i).name;
  for (size_t i = 0; i < outputs.size(); ++i) {
    type->schema.outputs.push_back({.name = original.output(i).name, .is_optional = original.output(i).is_optional});
  }
  type_ = type;
}

void Custom::fields(Fields& f) {
  for (auto& parameter : parameters) {
    std::visit([&](auto& field) { f(Fields::required(parameter.first.c_str()), field); }, parameter.second);
  }
}

TensorTypes Custom::infer(const Operands& inputs) const {
  require(outputs.size() == inputs.output_count(), rules::output_count, "the types of its outputs are not known yet");
  TensorTypes physical = outputs;
  for (size_t i = 0; formats && i < physical.size(); ++i) {
    physical[i].shape = permuted(physical[i].shape, formats->outputs[i]);
  }
  return physical;
}

}  // namespace assay::ops
