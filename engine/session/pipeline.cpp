#include "engine/session/pipeline.h"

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

}  // namespace

TensorFactories run_passes(Graph& graph, const Backends& backends, const Evaluator& evaluate,
                           const SessionOptions& options) {
  expand_custom_layers(graph, [&](std::string_view type) { return is_served(backends, type); });
  freeze_shape_values(graph);
  simplify(graph, evaluate, options);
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
