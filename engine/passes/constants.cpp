#include "engine/passes/constants.h"

#include <algorithm>

#include "engine/backend/engine_ops.h"
#include "engine/graph/builder.h"
#include "engine/graph/order.h"
#include "engine/ops/boundary.h"
#include "engine/ops/custom.h"
#include "engine/ops/from_shape.h"
#include "engine/ops/random_draw.h"
#include "engine/passes/rewrite.h"

namespace assay {
namespace {

bool is_constant(const Graph& graph, OutputSlot slot) { return graph.layer(slot.layer).op.is<ops::Constant>(); }

bool feeds_other_layers(const Graph& graph, OutputSlot slot) {
  const std::set<InputSlot>& readers = graph.consumers(slot);
  return std::any_of(readers.begin(), readers.end(),
                     [&](InputSlot reader) { return !graph.layer(reader.layer).op.is<ops::Output>(); });
}

bool is_foldable(const Graph& graph, const Layer& layer) {
  // These are always known by now. One that only gives an output stays, or no backend would ever be tested on it.
  if (ops::follows_from_shapes(layer.op)) return feeds_other_layers(graph, {layer.id(), 0});
  if (layer.op.is<ops::CheckedInput>()) return is_constant(graph, layer.source(0));
  // Its data is bound like a constant, but the layer is still a backend's to run.
  if (!layer.sources().empty() && layer.op.schema().input(0).is_counted) return false;
  return ops::needs_backend(layer.op) && !layer.op.is<ops::Custom>() && !layer.op.is<ops::RandomDraw>() &&
         std::all_of(layer.sources().begin(), layer.sources().end(),
                     [&](OutputSlot source) { return !source || is_constant(graph, source); });
}

void fold(Graph& graph, const Layer& layer, const Evaluator& evaluate) {
  const Node node = graph.node(layer.id());
  node.op.check_values(node.inputs, node.label);
  std::vector<Tensor> values = node.op.is<ops::CheckedInput>() ? std::vector{node.inputs.value(0)} : evaluate(node);

  GraphBuilder builder(graph, layer);
  GraphBuilder::Slots constants(layer.output_count());
  for (size_t i = 0; i < constants.size(); ++i) {
    if (!graph.consumers({layer.id(), i}).empty()) constants[i] = builder.constant(std::move(values[i]));
  }
  replace_layer(graph, layer.id(), constants);
}

bool decides_shape(const Graph& graph, InputSlot input) {
  return graph.layer(input.layer).op.schema().input(input.index).is_needed_to_infer();
}

}  // namespace

void freeze_shape_values(Graph& graph) {
  for (const LayerId id : graph.layers()) {
    const Layer& layer = graph.layer(id);
    for (size_t i = 0; i < layer.output_count(); ++i) {
      std::optional<Tensor>& value = graph.tensor({id, i}).value;
      if (!value || layer.op.is<ops::Constant>()) continue;
      const OutputSlot constant = GraphBuilder(graph, layer).constant(*value);
      for (const InputSlot consumer : std::set(graph.consumers({id, i}))) {
        if (decides_shape(graph, consumer)) reconnect(graph, consumer, constant);
      }
      value.reset();
    }
  }
}

void fold_constants(Graph& graph, const Evaluator& evaluate) {
  for (const LayerId id : topological_order(graph)) {
    if (is_foldable(graph, graph.layer(id))) fold(graph, graph.layer(id), evaluate);
  }
}

void check_constant_values(const Graph& graph) {
  for (const LayerId id : graph.layers()) {
    const Layer& layer = graph.layer(id);
    const std::vector<Port>& ports = layer.op.schema().inputs;
    const bool has_checks = std::any_of(ports.begin(), ports.end(), [](const Port& port) { return port.is_checked; });
    if (has_checks && inputs_checked_at_run_time(graph, layer).empty()) {
      layer.op.check_values(graph.operands(id), layer.label());
    }
  }
}

void release_constants(Graph& graph) {
  for (const LayerId id : graph.layers()) {
    if (!is_constant(graph, {id, 0})) continue;
    const std::set<InputSlot>& readers = graph.consumers({id, 0});
    if (std::any_of(readers.begin(), readers.end(), [&](InputSlot input) { return decides_shape(graph, input); })) {
      continue;
    }
    Operator& op = graph.layer(id).op;
    op = ops::ReleasedConstant{op.as<ops::Constant>()->tensor().type()};
    graph.tensor({id, 0}).value.reset();
  }
}

std::vector<size_t> inputs_checked_at_run_time(const Graph& graph, const Layer& layer) {
  std::vector<size_t> inputs;
  for (size_t i = 0; i < layer.sources().size(); ++i) {
    const OutputSlot source = layer.source(i);
    if (source && layer.op.schema().input(i).is_checked && !is_constant(graph, source)) inputs.push_back(i);
  }
  return inputs;
}

}  // namespace assay
