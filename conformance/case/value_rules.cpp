#include "conformance/case/value_rules.h"

namespace assay {
namespace {

void check_layer_values(const Graph& graph, const Layer& layer) {
  std::vector<std::optional<Operand>> operands(layer.sources().size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!layer.source(i)) continue;
    const TensorInfo& info = graph.tensor(layer.source(i));
    if (layer.op.schema().input(i).is_checked && !info.value) return;
    operands[i] = Operand{info.type.value(), info.value};
  }
  layer.op.check_values(Operands(std::move(operands), layer.output_count()), layer.label());
}

}  // namespace

void check_given_values(Graph& typed, const Tensors& inputs) {
  const std::vector<LayerId> layers = typed.inputs();
  for (size_t i = 0; i < layers.size(); ++i) typed.tensor({layers[i], 0}).value = inputs.at(i);
  for (const LayerId id : typed.layers()) check_layer_values(typed, typed.layer(id));
}

}  // namespace assay
