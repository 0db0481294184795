#include "conformance/sources/models/layer_walk.h"

#include <algorithm>

#include "conformance/case/validation.h"
#include "conformance/case/values.h"
#include "conformance/oracle/expected_outputs.h"
#include "conformance/oracle/open_rules.h"
#include "engine/graph/import.h"
#include "engine/ops/catalog.h"
#include "reports/result.h"

namespace assay {

namespace {

std::set<size_t> indices_of(const std::map<size_t, std::string>& nodes) {
  std::set<size_t> indices;
  for (const auto& [index, why] : nodes) indices.insert(index);
  return indices;
}

}  // namespace

LayerWalk::LayerWalk(std::string path, PartialModel partial, const Tensors& inputs, bool are_guessed, uint64_t seed,
                     const Strings& ops, BackendProbe probe)
    : path_(std::move(path)),
      model_(std::move(partial.model)),
      unreadable_nodes_(std::move(partial.unreadable_nodes)),
      has_guessed_inputs_(are_guessed),
      random_(seed),
      probe_(std::move(probe)),
      flow_(model_, indices_of(unreadable_nodes_)),
      layers_(flow_.layers),
      groups_(find_layer_groups(model_, flow_, indices_of(unreadable_nodes_))) {
  const auto is_left_out = [&](size_t index) {
    return !ops.empty() &&
           std::ranges::count(ops, operator_key(model_.nodes[index].domain, model_.nodes[index].op_type)) == 0;
  };
  std::erase_if(layers_, is_left_out);
  std::erase_if(groups_, [&](const LayerGroup& group) { return std::ranges::all_of(group.nodes, is_left_out); });

  for (auto& [name, value] : std::exchange(model_.initializers, {})) live_.emplace(name, std::move(value));
  for (size_t i = 0; i < inputs.size(); ++i) {
    live_.emplace(model_.inputs[i].name, inputs[i]);
    const std::vector<Dimension> dimensions = model_.inputs[i].type.dimensions.value_or(std::vector<Dimension>());
    for (size_t axis = 0; axis < std::min(dimensions.size(), inputs[i].shape().size()); ++axis) {
      if (!dimensions[axis].symbol.empty()) symbols_.emplace(dimensions[axis].symbol, inputs[i].shape()[axis]);
    }
  }
  std::map<std::string, size_t> last_uses;
  for (size_t index = 0; index < model_.nodes.size(); ++index) {
    for (const std::string& name : model_.nodes[index].outputs) last_uses[name] = index;
    for (const std::string& name : model_.nodes[index].inputs) {
      readers_[name].push_back(index);
      last_uses[name] = index;
    }
  }
  for (const LayerGroup& group : groups_) {
    std::set<std::string> inner;
    for (const size_t index : group.nodes) {
      for (const std::string& name : model_.nodes[index].inputs) {
        if (!inner.contains(name)) last_uses[name] = std::max(last_uses[name], group.last_layer);
      }
      inner.insert(model_.nodes[index].outputs.begin(), model_.nodes[index].outputs.end());
    }
  }
  for (const auto& [name, index] : last_uses) last_uses_.emplace(index, name);
}

Case LayerWalk::next() {
  const bool is_group_due = next_group_ < groups_.size() &&
                            (next_layer_ == layers_.size() || groups_[next_group_].last_layer < layers_[next_layer_]);
  if (is_group_due) {
    const LayerGroup& group = groups_[next_group_++];
    while (next_node_ <= group.last_layer) visit(next_node_++);
    return case_of(group);
  }
  while (next_node_ < layers_.at(next_layer_)) visit(next_node_++);
  ++next_layer_;
  return visit(next_node_++);
}

void LayerWalk::release_before(size_t index) {
  for (; !last_uses_.empty() && last_uses_.begin()->first < index; last_uses_.erase(last_uses_.begin())) {
    live_.erase(last_uses_.begin()->second);
  }
}

std::string LayerWalk::id_of(const LayerGroup& group) const {
  return text("{}#{}-{}", path_, group.first_layer, group.last_layer);
}

std::set<std::string> LayerWalk::distinct_groups() const {
  std::set<Strings> seen;
  std::set<std::string> ids;
  for (const LayerGroup& group : groups_) {
    Strings ops;
    for (const size_t index : group.nodes) ops.push_back(model_.nodes[index].op_type);
    if (seen.insert(std::move(ops)).second) ids.insert(id_of(group));
  }
  return ids;
}

Case LayerWalk::case_of(const LayerGroup& group) {
  Case part{.id = id_of(group),
            .suite = std::string(reports::group_suite),
            .data = {DataSet{}},
            .has_guessed_inputs = has_guessed_inputs_};
  Model alone = isolate(group.nodes, part.data[0].inputs);
  const auto is_inside = [&](size_t index) { return std::ranges::binary_search(group.nodes, index); };
  for (const Model::Node& node : alone.nodes) {
    part.has_guessed_inputs = part.has_guessed_inputs || follows_drawn(node);
    for (const std::string& name : node.outputs) {
      if (name.empty() || flow_.constants.contains(name)) continue;
      const std::vector<size_t>& readers = readers_[name];
      const bool is_inner = !readers.empty() && std::ranges::all_of(readers, is_inside) &&
                            std::ranges::count(model_.outputs, name, &Model::Value::name) == 0;
      if (!types_.contains(name)) {
        part.unreadable = text("the reference cannot compute '{}'", name);
      } else if (!is_inner) {
        alone.outputs.push_back({name, DeclaredType::exactly(types_.at(name))});
      }
    }
  }
  if (!part.data[0].inputs.empty()) part.dtype = part.data[0].inputs[0].dtype();
  part.model = std::move(alone);
  return part;
}

Case LayerWalk::visit(size_t index) {
  release_before(index);
  const Model::Node& node = model_.nodes[index];
  Case layer{.id = text("{}#{}:{}", path_, index, node.name.empty() ? node.op_type : node.name),
             .suite = std::string(reports::model_suite),
             .op = operator_key(node.domain, node.op_type),
             .data = {DataSet{}},
             .has_guessed_inputs = has_guessed_inputs_ || follows_drawn(node)};
  Tensors& inputs = layer.data[0].inputs;
  Model alone = isolate({index}, inputs);
  if (!inputs.empty()) layer.dtype = inputs[0].dtype();

  const auto unknown = std::ranges::find_if(
      node.inputs, [&](const std::string& name) { return !name.empty() && !live_.contains(name); });
  if (const auto why = unreadable_nodes_.find(index); why != unreadable_nodes_.end()) {
    layer.unreadable = text("Assay cannot cut it out of the model: {}", why->second);
  } else if (unknown != node.inputs.end()) {
    layer.unreadable = text("nothing is known of its input '{}'", *unknown);
  } else {
    layer.unreadable = evaluate(node, alone, inputs);
  }
  if (alone.outputs.empty() && (layer.unreadable || !probe_outputs(node, alone, inputs))) draw_outputs(node, alone);
  layer.model = std::move(alone);

  return layer;
}

bool LayerWalk::follows_drawn(const Model::Node& node) const {
  return std::ranges::any_of(node.inputs, [&](const std::string& name) { return drawn_.contains(name); });
}

// It has no outputs yet. In a group, what the shapes alone decide is a constant, as it is after an optimiser's folding.
Model LayerWalk::isolate(const std::vector<size_t>& nodes, Tensors& inputs) const {
  Model alone{.opsets = model_.opsets};
  std::set<std::string> seen;
  for (const size_t index : nodes) {
    const Model::Node& node = alone.nodes.emplace_back(model_.nodes[index]);
    if (!node.domain.empty()) alone.functions = model_.functions;
    for (const std::string& name : node.inputs) {
      const auto found = live_.find(name);
      if (found == live_.end() || !seen.insert(name).second) continue;
      if (flow_.constants.contains(name) || (nodes.size() > 1 && flow_.shapes.contains(name))) {
        alone.initializers.push_back({name, found->second});
      } else {
        alone.inputs.push_back({name, DeclaredType::exactly(found->second.type())});
        inputs.push_back(found->second);
      }
    }
    seen.insert(node.outputs.begin(), node.outputs.end());
  }
  return alone;
}

// Gives `alone` its outputs, unless the reference cannot run it. Returns why no backend can be given it either.
std::optional<std::string> LayerWalk::evaluate(const Model::Node& node, Model& alone, const Tensors& inputs) {
  Model probe = alone;
  for (const std::string& name : node.outputs) {
    if (!name.empty()) probe.outputs.push_back({name});
  }
  Tensors outputs;
  try {
    outputs = values_of(expect(typed_graph({.model = probe, .data = {{inputs}}}), inputs, {.with_budgets = false}));
  } catch (const Unsupported&) {
    return std::nullopt;
  } catch (const InvalidGraph& error) {
    if (follows_drawn(node)) {
      return text("it follows an unknown operator, and the values drawn for it do not fit: {}", error.what());
    }
    if (unknown_opset(model_)) return std::nullopt;  // It may be of a form that the newer opset has brought.
    if (find_excusing_rule(error) != nullptr) return std::nullopt;
    throw;
  }
  take_outputs(node, alone, outputs);
  for (const Model::Value& output : alone.outputs) types_[output.name] = output.type.fixed().value();
  return std::nullopt;
}

// One for each output that has a name.
void LayerWalk::take_outputs(const Model::Node& node, Model& alone, const Tensors& outputs) {
  for (const std::string& name : node.outputs) {
    if (name.empty()) continue;
    const Tensor& value = live_[name] = outputs.at(alone.outputs.size());
    alone.outputs.push_back({name, DeclaredType::exactly(value.type())});
    if (follows_drawn(node)) drawn_.insert(name);
  }
}

// Returns whether a backend ran it.
bool LayerWalk::probe_outputs(const Model::Node& node, Model& alone, const Tensors& inputs) {
  Model sent = alone;
  for (const std::string& name : node.outputs) {
    if (!name.empty()) sent.outputs.push_back({name, {declared_type(name).dtype}});
  }
  const std::optional<Tensors> outputs = probe_ ? probe_(sent, inputs) : std::nullopt;
  if (!outputs || outputs->size() != sent.outputs.size()) return false;
  take_outputs(node, alone, *outputs);
  return true;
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

DeclaredType LayerWalk::declared_type(const std::string& tensor) const {
  for (const auto* values : {&model_.outputs, &model_.intermediates}) {
    const auto found = std::ranges::find(*values, tensor, &Model::Value::name);
    if (found != values->end()) return found->type;
  }
  return {};
}

// As the model declares it. What that leaves open is taken from the first input, as for an activation.
std::optional<TensorType> LayerWalk::guess_type(const Model::Node& node, const std::string& output) const {
  const DeclaredType declared = declared_type(output);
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
