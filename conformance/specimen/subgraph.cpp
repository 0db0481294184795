#include "conformance/specimen/subgraph.h"

#include <set>

#include "backends/reference/reference.h"
#include "engine/graph/order.h"
#include "engine/ops/boundary.h"

namespace assay::shrink {

Cutter::Cutter(Specimen whole) : whole_(std::move(whole)) {
  for (const Leaf& leaf : whole_.leaves) tensors_.emplace(leaf.name, leaf);
  for (size_t set = 0; set < whole_.set_count; ++set) record(set);
}

void Cutter::record(size_t set) {
  const Graph graph = whole_.typed_graph(set);
  std::map<OutputSlot, Tensor> values;
  for (const LayerId id : topological_order(graph)) {
    const Layer& layer = graph.layer(id);
    if (layer.op.is<ops::Output>()) continue;
    Tensors outputs;
    if (layer.op.is<ops::Input>()) {
      outputs = {tensors_.at(layer.name).values[set]};
    } else if (layer.op.is<ops::Constant>()) {
      outputs = {graph.tensor({id, 0}).value.value()};
    } else {
      Tensors inputs;
      for (const OutputSlot source : layer.sources()) inputs.push_back(source ? values.at(source) : Tensor());
      outputs = reference::compute(graph.node(id), std::move(inputs));
    }
    for (size_t i = 0; i < std::min(outputs.size(), layer.output_count()); ++i) {
      values.emplace(OutputSlot{id, i}, outputs[i]);
      const TensorInfo& info = graph.tensor({id, i});
      if (info.name.empty()) continue;
      Leaf& leaf = tensors_.try_emplace(info.name, Leaf{info.name, {}, info.value.has_value()}).first->second;
      if (leaf.values.size() < (leaf.is_constant ? 1 : set + 1)) leaf.values.push_back(outputs[i]);
    }
  }
}

Specimen Cutter::keep(const std::vector<size_t>& nodes) const {
  Specimen part = whole_;
  part.model.nodes.clear();
  part.model.outputs.clear();
  part.leaves.clear();
  std::set<std::string> defined{""};
  for (const size_t index : nodes) {
    const Model::Node& node = part.model.nodes.emplace_back(whole_.model.nodes[index]);
    defined.insert(node.outputs.begin(), node.outputs.end());
  }
  for (const Model::Node& node : part.model.nodes) {
    for (const std::string& name : node.inputs) {
      if (defined.insert(name).second) part.leaves.push_back(tensors_.at(name));
    }
    for (const std::string& name : node.outputs) {
      if (name.empty()) continue;
      if (whole_.is_output(name) || (whole_.is_read(name) && !part.is_read(name))) part.model.outputs.push_back({name});
    }
  }
  return part;
}

}  // namespace assay::shrink
