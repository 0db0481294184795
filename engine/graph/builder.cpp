#include "engine/graph/builder.h"

#include "engine/graph/inference.h"
#include "engine/ops/boundary.h"
#include "engine/ops/control_flow.h"

namespace assay {

OutputSlot GraphBuilder::input(std::string name, const TensorType& type) {
  return input(std::move(name), DeclaredType::exactly(type));
}

OutputSlot GraphBuilder::input(std::string name, DeclaredType type) {
  const OutputSlot slot{graph_.add_layer(ops::Input{}, name), 0};
  const std::optional<TensorType> fixed = type.fixed();
  graph_.tensor(slot) = {.name = std::move(name), .declared = std::move(type), .type = fixed};
  return slot;
}

OutputSlot GraphBuilder::add_constant(Tensor value, std::string name) {
  const OutputSlot slot = add(ops::Constant::initializer(std::move(value)), {}, name);
  graph_.tensor(slot).name = std::move(name);
  return slot;
}

LayerId GraphBuilder::output(std::string name, OutputSlot source) {
  return add_layer(ops::Output{}, {source}, 0, std::move(name));
}

LayerId GraphBuilder::add_layer(Operator op, const Slots& inputs, size_t output_count, std::string name) {
  const LayerId id = graph_.add_layer(std::move(op), std::move(name), inputs.size(), output_count);
  Layer& layer = graph_.layer(id);
  layer.origin = origin_.value_or(id);
  layer.backend = backend_;
  try {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i]) graph_.connect(inputs[i], {id, i});
    }
    if (can_infer(layer)) infer_layer(graph_, id);
  } catch (const Error&) {
    graph_.erase_layer(id);
    throw;
  }
  return id;
}

bool GraphBuilder::can_infer(const Layer& layer) const {
  if (const auto* flow = layer.op.as<ops::ControlFlow>(); flow != nullptr && !flow->trace) return false;
  for (size_t i = 0; i < layer.sources().size(); ++i) {
    if (!layer.source(i)) continue;
    const TensorInfo& info = graph_.tensor(layer.source(i));
    if (!info.type || (layer.op.schema().input(i).is_needed_to_infer() && !info.value)) return false;
  }
  return true;
}

}  // namespace assay
