#include "engine/session/pipeline.h"

#include <algorithm>

#include "engine/ops/custom.h"
#include "engine/passes/assignment.h"
#include "engine/passes/constants.h"
#include "engine/passes/custom_layers.h"
#include "engine/passes/dead_layers.h"
#include "engine/passes/fusion.h"
#include "engine/passes/layout.h"
#include "engine/passes/lstm_lowering.h"

namespace assay {
namespace {

void simplify(Graph& graph, const Evaluator& evaluate, const SessionOptions& options) {
  if (options.remove_dead_layers) remove_dead_layers(graph);
  if (options.fold_constants) fold_constants(graph, evaluate);
  // A tensor of which only the shape was read is dead now.
  if (options.remove_dead_layers) remove_dead_layers(graph);
  check_constant_values(graph);
}

// Whether the first backend that takes the layer in either form takes it only in parts.
bool needs_lowering(const Node& node, const Backends& backends, const Evaluator& evaluate,
                    const SessionOptions& options) {
  std::optional<Graph> lowered;
  for (const auto& backend : backends) {
    if (supports(*backend, node)) return false;
    if (!lowered) simplify(lowered.emplace(lowered_alone(node)), evaluate, options);
    if (supports_all(*backend, *lowered)) return true;
  }
  return false;
}

void lower_lstms(Graph& graph, const Backends& backends, const Evaluator& evaluate, const SessionOptions& options) {
  if (options.lstm == SessionOptions::Lstm::fused) return;
  bool changed = false;
  for (const LayerId id : graph.layers()) {
    if (!can_lower(graph.layer(id).op)) continue;
    if (options.lstm == SessionOptions::Lstm::lowered || needs_lowering(graph.node(id), backends, evaluate, options)) {
      lower_lstm(graph, id);
      changed = true;
    }
  }
  if (changed) simplify(graph, evaluate, options);
}

// Under a+b, a custom layer whose kernel is not for these shapes can still run as its reference.
void expand_refused_layers(Graph& graph, const Backends& backends, const Evaluator& evaluate,
                           const SessionOptions& options) {
  const auto stays = [&](const Layer& layer) {
    const Node node = graph.node(layer.id());
    return !layer.op.as<ops::Custom>()->body ||
           std::ranges::any_of(backends, [&](const auto& backend) { return supports(*backend, node); });
  };
  if (!expand_custom_layers(graph, stays)) return;
  freeze_shape_values(graph);
  simplify(graph, evaluate, options);
}

}  // namespace

TensorFactories run_passes(Graph& graph, const Backends& backends, const Evaluator& evaluate,
                           const SessionOptions& options) {
  expand_custom_layers(graph, [&](const Layer& layer) { return is_served(backends, layer.op.name()); });
  freeze_shape_values(graph);
  simplify(graph, evaluate, options);
  if (backends.size() > 1) expand_refused_layers(graph, backends, evaluate, options);
  override_layers(graph, backends);
  lower_lstms(graph, backends, evaluate, options);
  // Before fusion and layout inference, so that neither can hide a layer that no backend supports.
  assign_backends(graph, backends, options.placement_seed);
  if (options.fuse) fuse_layers(graph, backends);
  // Only layout inference gives a custom layer its formats.
  if (options.infer_layouts || has_custom_layers(graph)) {
    graph = infer_layouts(graph, backends, options.layout);
    assign_backends(graph, backends, options.placement_seed);
  }
  return connect_edges(graph, backends, options.import_memory);
}

}  // namespace assay
