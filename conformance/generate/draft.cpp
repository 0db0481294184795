#include "conformance/generate/draft.h"

#include "backends/reference/reference.h"
#include "engine/graph/export.h"
#include "engine/graph/inference.h"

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

GraphBuilder::Slots Draft::add(Operator op, const GraphBuilder::Slots& inputs, size_t output_count) {
  GraphBuilder::Slots outputs = builder.add_multi(std::move(op), inputs, output_count);
  if (!graph.tensor(outputs[0]).type) {
    infer_layer(graph, outputs[0].layer, [&](LayerId input) { return fed(input)[0]; }, reference::evaluate);
  }
  return outputs;
}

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

void Draft::add_large_values(double size) {
  if (is_blank_) return;
  // Their errors are no longer those of independent terms of one size.
  metadata.erase(std::string(independent_operands_key));
  for (auto& [input, samples] : samples_) {
    for (Tensor& sample : samples) scatter_large_values(sample, size, random_);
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
  Case made{.model = std::move(model), .data = std::vector<DataSet>(2)};
  for (const auto& [input, samples] : samples_) {
    for (size_t set = 0; set < samples.size(); ++set) made.data[set].inputs.push_back(samples[set]);
  }
  return made;
}

}  // namespace assay
