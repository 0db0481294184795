#include "conformance/models/layer_walk.h"

#include <algorithm>

#include "backends/reference/reference.h"
#include "conformance/case/values.h"
#include "engine/graph/import.h"
#include "engine/model/onnx.h"
#include "engine/session/session.h"

namespace assay {

LayerWalk::LayerWalk(std::string path, PartialModel partial, const Tensors& inputs, uint64_t seed)
    : path_(std::move(path)),
      model_(std::move(partial.model)),
      unreadable_nodes_(std::move(partial.unreadable_nodes)),
      random_(seed) {
  constants_.emplace();
  for (auto& [name, value] : std::exchange(model_.initializers, {})) {
    constants_.insert(name);
    live_.emplace(name, std::move(value));
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    live_.emplace(model_.inputs[i].name, inputs[i]);
    const std::vector<Dimension> dimensions = model_.inputs[i].type.dimensions.value_or(std::vector<Dimension>());
    for (size_t axis = 0; axis < std::min(dimensions.size(), inputs[i].shape().size()); ++axis) {
      if (!dimensions[axis].symbol.empty()) symbols_.emplace(dimensions[axis].symbol, inputs[i].shape()[axis]);
    }
  }
  for (size_t index = 0; index < model_.nodes.size(); ++index) {
    const Model::Node& node = model_.nodes[index];
    for (const std::string& input : node.inputs) last_reader_[input] = index;
    // The body of a control-flow node may read any tensor.
    const auto is_constant = [&](const std::string& name) { return constants_.contains(name); };
    if (std::ranges::all_of(node.inputs, is_constant) && !unreadable_nodes_.contains(index)) {
      constants_.insert(node.outputs.begin(), node.outputs.end());
    } else {
      layers_.push_back(index);
    }
  }
}

Case LayerWalk::case_of(size_t index) {
  while (next_ < index) visit(next_++);
  return visit(next_++);
}

Case LayerWalk::visit(size_t index) {
  const Model::Node& node = model_.nodes[index];
  Case layer{.id = text("{}#{}:{}", path_, index, node.name.empty() ? node.op_type : node.name),
             .suite = std::string(model_suite),
             .op = node.op_type,
             .ops = {node.op_type},
             .data = {DataSet{}}};
  Tensors& inputs = layer.data[0].inputs;
  Model alone = isolate(node, inputs);
  if (!inputs.empty()) layer.dtype = inputs[0].dtype();

  const auto unknown = std::ranges::find_if(
      node.inputs, [&](const std::string& name) { return !name.empty() && !live_.contains(name); });
  if (const auto why = unreadable_nodes_.find(index); why != unreadable_nodes_.end()) {
    layer.unreadable = Refusal{Why::op, why->second};
  } else if (unknown != node.inputs.end()) {
    layer.unreadable = Refusal{Why::other, text("nothing is known of its input '{}'", *unknown)};
  } else {
    layer.unreadable = evaluate(node, alone, inputs);
  }
  if (alone.outputs.empty()) draw_outputs(node, alone);
  layer.onnx = serialize_model(alone);

  for (const Strings* names : {&node.inputs, &node.outputs}) {
    for (const std::string& name : *names) {
      if (last_reader_[name] <= index) live_.erase(name);
    }
  }
  return layer;
}

// It has no outputs yet.
Model LayerWalk::isolate(const Model::Node& node, Tensors& inputs) const {
  Model alone{.opsets = model_.opsets, .nodes = {node}};
  if (!node.domain.empty()) alone.functions = model_.functions;
  std::set<std::string> seen;
  for (const std::string& name : node.inputs) {
    const auto found = live_.find(name);
    if (found == live_.end() || !seen.insert(name).second) continue;
    if (constants_.contains(name)) {
      alone.initializers.push_back({name, found->second});
    } else {
      alone.inputs.push_back({name, DeclaredType::exactly(found->second.type())});
      inputs.push_back(found->second);
    }
  }
  return alone;
}

// Gives `alone` its outputs, unless the reference cannot run it. Returns why no backend can be given it either.
std::optional<Refusal> LayerWalk::evaluate(const Model::Node& node, Model& alone, const Tensors& inputs) {
  const bool follows_drawn =
      std::ranges::any_of(node.inputs, [&](const std::string& name) { return drawn_.contains(name); });
  Model probe = alone;
  for (const std::string& name : node.outputs) {
    if (!name.empty()) probe.outputs.push_back({name});
  }
  Tensors outputs;
  try {
    outputs = Session(import_model(probe), {reference::make_backend()}, reference::evaluate).run(inputs);
  } catch (const Unsupported&) {
    return std::nullopt;
  } catch (const InvalidGraph& error) {
    if (!follows_drawn) throw;
    return Refusal{Why::other,
                   text("it follows an unknown operator, and the values drawn for it do not fit: {}", error.what())};
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string& name = probe.outputs[i].name;
    alone.outputs.push_back({name, DeclaredType::exactly(outputs[i].type())});
    live_[name] = outputs[i];
    if (follows_drawn) drawn_.insert(name);
  }
  return std::nullopt;
}

void LayerWalk::draw_outputs(const Model::Node& node, Model& alone) {
  for (const std::string& name : node.outputs) {
    if (name.empty()) continue;
    const std::optional<TensorType> type = guess_type(node, name);
    alone.outputs.push_back({name, {type ? std::optional(type->dtype) : std::nullopt}});
    if (!type) continue;
    live_[name] = (is_float(type->dtype) ? Values::normal() : Values::whole(0, 1)).draw(*type, random_);
    drawn_.insert(name);
  }
}

// As the model declares it. What that leaves open is taken from the first input, as for an activation.
std::optional<TensorType> LayerWalk::guess_type(const Model::Node& node, const std::string& output) const {
  DeclaredType declared;
  for (const auto* values : {&model_.intermediates, &model_.outputs}) {
    const auto found = std::ranges::find(*values, output, &Model::Value::name);
    if (found != values->end()) declared = found->type;
  }
  const auto first = node.inputs.empty() ? live_.end() : live_.find(node.inputs[0]);
  if (first == live_.end() && !(declared.dtype && declared.dimensions)) return std::nullopt;

  const TensorType like = first == live_.end() ? TensorType{} : first->second.type();
  TensorType type{declared.dtype.value_or(like.dtype), declared.dimensions ? Shape{} : like.shape};
  for (const Dimension& dimension : declared.dimensions.value_or(std::vector<Dimension>())) {
    const auto bound = symbols_.find(dimension.symbol);
    const int64_t fallback = type.rank() < like.rank() ? like.shape[type.rank()] : 1;
    type.shape.push_back(dimension.extent.value_or(bound == symbols_.end() ? fallback : bound->second));
  }
  return is_addressable(type.shape) ? std::optional(type) : std::nullopt;
}

}  // namespace assay
