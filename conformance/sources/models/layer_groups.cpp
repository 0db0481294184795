#include "conformance/sources/models/layer_groups.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "engine/model/functions.h"
#include "engine/ops/catalog.h"
#include "engine/ops/from_shape.h"
#include "engine/ops/quantize.h"

namespace assay {
namespace {

// Any 21 consecutive layers lie in one window. A spelled-out attention, without its shape arithmetic, has about 19.
constexpr size_t window_length = 40;
constexpr size_t window_step = 20;

template <class Op>
bool is_a(const Model::Node& node) {
  const Operator* op = find_operator(node.domain, node.op_type);
  return op != nullptr && op->is<Op>();
}

class GroupFinder {
 public:
  GroupFinder(const Model& model, const ModelFlow& flow, const std::set<size_t>& opaque)
      : model_(model), flow_(flow), opaque_(opaque) {
    for (size_t index = 0; index < model.nodes.size(); ++index) {
      for (const std::string& name : model.nodes[index].outputs) {
        if (!name.empty()) producers_[name] = index;
      }
      for (const std::string& name : model.nodes[index].inputs) {
        if (!name.empty()) readers_[name].insert(index);
      }
    }
    for (const size_t index : flow.layers) {
      if (!std::ranges::any_of(model.nodes[index].outputs,
                               [&](const auto& name) { return flow.shapes.contains(name); })) {
        layers_.push_back(index);
      }
    }
  }

  std::vector<LayerGroup> find() && {
    std::vector<size_t> stretch;
    for (const size_t index : layers_) {
      if (!is_known(index)) {
        add_windows(std::exchange(stretch, {}));
        continue;
      }
      stretch.push_back(index);
      add_quantized_group(index);
    }
    add_windows(stretch);
    std::ranges::stable_sort(groups_, {}, &LayerGroup::last_layer);
    return std::move(groups_);
  }

 private:
  bool is_known(size_t index) const {
    const Model::Node& node = model_.nodes[index];
    return !opaque_.contains(index) &&
           (find_operator(node.domain, node.op_type) != nullptr || find_function(model_.functions, node) != nullptr);
  }

  void add_windows(const std::vector<size_t>& stretch) {
    for (size_t first = 0; first < stretch.size(); first += window_step) {
      const size_t count = std::min(window_length, stretch.size() - first);
      const std::span window = std::span(stretch).subspan(first, count);
      add({window.begin(), window.end()});
      if (first + count == stretch.size()) break;
    }
  }

  // The quantizations that read a node's results.
  std::set<size_t> quantizations_after(size_t index) const {
    std::set<size_t> found;
    for (const size_t reader : readers_of(index)) {
      if (is_a<ops::QuantizeLinear>(model_.nodes[reader])) found.insert(reader);
    }
    return found;
  }

  std::set<size_t> readers_of(size_t index) const {
    std::set<size_t> found;
    for (const std::string& name : model_.nodes[index].outputs) {
      if (readers_.contains(name)) found.insert(readers_.at(name).begin(), readers_.at(name).end());
    }
    return found;
  }

  void add_quantized_group(size_t index) {
    std::set<size_t> nodes;
    for (const std::string& name : model_.nodes[index].inputs) {
      const auto producer = producers_.find(name);
      if (producer != producers_.end() && is_a<ops::DequantizeLinear>(model_.nodes[producer->second]))
        nodes.insert(producer->second);
    }
    if (nodes.empty()) return;
    nodes.insert(index);
    std::set<size_t> quantizations = quantizations_after(index);
    // An activation or a bias may stand in between.
    if (const std::set<size_t> readers = readers_of(index);
        quantizations.empty() && readers.size() == 1 && is_known(*readers.begin())) {
      quantizations = quantizations_after(*readers.begin());
      if (!quantizations.empty()) nodes.insert(*readers.begin());
    }
    nodes.merge(quantizations);
    add(std::move(nodes));
  }

  void add(std::set<size_t> nodes) {
    const auto is_layer = [&](size_t index) { return std::ranges::binary_search(layers_, index); };
    const size_t layer_count = std::ranges::count_if(nodes, is_layer);
    if (nodes.size() < 2 || layer_count == layers_.size()) return;
    LayerGroup group{.first_layer = *std::ranges::find_if(nodes, is_layer), .last_layer = *nodes.rbegin()};
    for (std::vector<size_t> pending(nodes.begin(), nodes.end()); !pending.empty();) {
      const Model::Node& node = model_.nodes[pending.back()];
      pending.pop_back();
      for (const std::string& name : node.inputs) {
        const auto producer = producers_.find(name);
        if (producer == producers_.end() || !flow_.constants.contains(name) || !is_known(producer->second)) continue;
        if (nodes.insert(producer->second).second) pending.push_back(producer->second);
      }
    }
    group.nodes.assign(nodes.begin(), nodes.end());
    if (seen_.insert(group.nodes).second) groups_.push_back(std::move(group));
  }

  const Model& model_;
  const ModelFlow& flow_;
  const std::set<size_t>& opaque_;
  std::map<std::string, size_t> producers_;
  std::map<std::string, std::set<size_t>> readers_;
  std::vector<size_t> layers_;  // Without the shape arithmetic.
  std::set<std::vector<size_t>> seen_;
  std::vector<LayerGroup> groups_;
};

}  // namespace

ModelFlow::ModelFlow(const Model& model, const std::set<size_t>& opaque) : constants{""} {
  for (const Model::Initializer& initializer : model.initializers) constants.insert(initializer.name);
  const auto is_constant = [&](const std::string& name) { return constants.contains(name); };
  const auto is_static = [&](const std::string& name) { return is_constant(name) || shapes.contains(name); };
  for (size_t index = 0; index < model.nodes.size(); ++index) {
    const Model::Node& node = model.nodes[index];
    if (!opaque.contains(index) && std::ranges::all_of(node.inputs, is_constant)) {
      constants.insert(node.outputs.begin(), node.outputs.end());
      continue;
    }
    layers.push_back(index);
    const Operator* op = find_operator(node.domain, node.op_type);
    if (op != nullptr && (ops::reads_only_type(*op) || std::ranges::all_of(node.inputs, is_static))) {
      shapes.insert(node.outputs.begin(), node.outputs.end());
      shapes.erase("");
    }
  }
}

std::vector<LayerGroup> find_layer_groups(const Model& model, const ModelFlow& flow, const std::set<size_t>& opaque) {
  return GroupFinder(model, flow, opaque).find();
}

}  // namespace assay
