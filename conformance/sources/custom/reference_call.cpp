#include "conformance/sources/custom/reference_call.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/ops/custom.h"

namespace assay {

void call_layer(Model& model, const std::string& name, Attributes parameters) {
  Model::Node call{.domain = std::string(custom_domain), .op_type = name, .attributes = std::move(parameters)};
  for (const Model::Value& input : model.inputs) call.inputs.push_back(input.name);
  for (const Model::Value& output : model.outputs) call.outputs.push_back(output.name);
  model.opsets[call.domain] = 1;
  model.nodes = {call};
}

Model around_reference(const Model& reference, const std::string& name, Attributes parameters,
                       const Strings& constants) {
  Model model{.opsets = reference.opsets, .inputs = reference.inputs};
  Model::Function function{.domain = std::string(custom_domain), .name = name, .opsets = reference.opsets};
  for (const Model::Value& input : reference.inputs) function.inputs.push_back(input.name);
  for (const Model::Value& output : reference.outputs) {
    function.outputs.push_back(output.name);
    model.outputs.push_back({output.name});
  }
  for (const auto& [constant, value] : reference.initializers) {
    function.nodes.push_back({.op_type = "Constant", .outputs = {constant}, .attributes = {{"value", value}}});
    if (std::count(constants.begin(), constants.end(), constant) > 0) parameters[constant] = value;
  }
  function.nodes.insert(function.nodes.end(), reference.nodes.begin(), reference.nodes.end());
  for (const auto& parameter : parameters) function.attributes.push_back(parameter.first);
  model.functions = {function};
  call_layer(model, name, std::move(parameters));
  return model;
}

Strings name_dimensions(Model& reference, const std::string& path) {
  if (reference.inputs.empty()) throw BadInput(text("{}: a reference needs an input", path));
  Strings symbols;
  for (Model::Value& input : reference.inputs) {
    if (!input.type.dtype || !input.type.dimensions) {
      throw BadInput(
          text("{}: the input '{}' is declared as {}; give it a type and a rank", path, input.name, input.type));
    }
    std::vector<Dimension>& dimensions = *input.type.dimensions;
    for (size_t axis = 0; axis < dimensions.size(); ++axis) {
      if (dimensions[axis].extent) continue;
      if (dimensions[axis].symbol.empty()) dimensions[axis].symbol = text("axis{}", axis);
      if (std::ranges::count(symbols, dimensions[axis].symbol) == 0) symbols.push_back(dimensions[axis].symbol);
    }
  }
  return symbols;
}

void fix_dimensions(Model& model, const Extents& extents) {
  for (Model::Value& input : model.inputs) {
    for (Dimension& dimension : input.type.dimensions.value()) {
      if (!dimension.extent) dimension = {extents.at(dimension.symbol)};
    }
  }
}

}  // namespace assay
