#include "engine/passes/rewrite.h"

#include "engine/graph/builder.h"
#include "engine/ops/boundary.h"

namespace assay {

void replace_layer(Graph& graph, LayerId id, const std::vector<OutputSlot>& replacements) {
  for (size_t i = 0; i < replacements.size(); ++i) {
    if (!replacements[i]) continue;
    const TensorInfo& before = graph.tensor({id, i});
    TensorInfo& after = graph.tensor(replacements[i]);
    after.name = before.name;
    if (before.value) after.value = before.value;
    graph.move_consumers({id, i}, replacements[i]);
  }
  const std::vector<OutputSlot> sources = graph.layer(id).sources();
  graph.erase_layer(id);
  // At once, or folding a long chain would hold the values of all its steps.
  for (const OutputSlot source : sources) erase_if_unread_constant(graph, source);
}

void reconnect(Graph& graph, InputSlot input, OutputSlot source) {
  graph.disconnect(graph.source(input), input);
  graph.connect(source, input);
}

void erase_if_unread_constant(Graph& graph, OutputSlot slot) {
  if (graph.contains(slot.layer) && graph.layer(slot.layer).op.is<ops::Constant>() && graph.consumers(slot).empty()) {
    graph.erase_layer(slot.layer);
  }
}

bool has_consumers(const Graph& graph, const Layer& layer) {
  for (size_t i = 0; i < layer.output_count(); ++i) {
    if (!graph.consumers({layer.id(), i}).empty()) return true;
  }
  return false;
}

LayerId add_alone(Graph& graph, const Node& node) {
  GraphBuilder builder(graph);
  GraphBuilder::Slots inputs(node.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!node.inputs.has(i)) continue;
    inputs[i] =
        node.inputs.is_constant(i) ? builder.constant(node.inputs.value(i)) : builder.input("", node.inputs.type(i));
  }
  const GraphBuilder::Slots outputs = builder.add_multi(node.op, inputs, node.outputs.size());
  for (const OutputSlot output : outputs) {
    if (node.has_output(output.index)) builder.output("", output);
  }
  return outputs[0].layer;
}

}  // namespace assay
