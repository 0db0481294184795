#include "conformance/generators/draft.h"

#include <set>

#include "engine/graph/export.h"
#include "engine/model/onnx.h"

namespace assay {

Samples Draft::sample(const TensorType& type, const Values& values) {
  if (is_blank_) {
    const Tensor zeros(type);
    return {zeros, zeros};
  }
  return {values.draw(type, random_), values.draw(type, random_)};  // Braces evaluate from left to right.
}

OutputSlot Draft::feed(Samples samples, bool is_bound) {
  const OutputSlot slot = builder.input(text("x{}", samples_.size()), samples[0].type());
  if (is_bound) graph.tensor(slot).value = samples[0];
  samples_.emplace(slot.layer, std::move(samples));
  return slot;
}

OutputSlot Draft::constant(Tensor value) { return builder.constant(std::move(value), text("c{}", graph.id_limit())); }

void Draft::expose(OutputSlot slot) {
  TensorInfo& info = graph.tensor(slot);
  const std::string fresh = text("y{}", graph.outputs().size());
  if (info.name.empty()) info.name = fresh;
  builder.output(info.name, slot);
}

void Draft::add_special_values() {
  if (is_blank_) return;
  for (auto& [input, samples] : samples_) {
    for (Tensor& sample : samples) scatter_special_values(sample, random_);
  }
}

void Draft::erase_from(LayerId first) {
  for (LayerId id = first; id < graph.id_limit(); ++id) {
    if (graph.contains(id)) graph.erase_layer(id);
    samples_.erase(id);
  }
}

Case Draft::finish(Operator::Listing attributes) const {
  Model model = export_graph(graph, attributes);
  model.metadata = metadata;
  std::set<std::string> ops;
  for (const Model::Node& node : model.nodes) ops.insert(node.op_type);

  Case made{.ops = {ops.begin(), ops.end()}, .onnx = serialize_model(model), .data = std::vector<DataSet>(2)};
  for (const auto& [input, samples] : samples_) {
    for (size_t set = 0; set < samples.size(); ++set) made.data[set].inputs.push_back(samples[set]);
  }
  return made;
}

}  // namespace assay
