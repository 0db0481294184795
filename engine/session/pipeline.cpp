#include "engine/session/pipeline.h"

#include <algorithm>

#include "engine/ops/control_flow.h"
#include "engine/ops/custom.h"
#include "engine/passes/assignment.h"
#include "engine/passes/constants.h"
#include "engine/passes/custom_layers.h"
#include "engine/passes/dead_layers.h"
#include "engine/passes/expand.h"
#include "engine/passes/fusion.h"
#include "engine/passes/layout.h"
#include "engine/passes/lstm_lowering.h"
#include "engine/passes/rewrite.h"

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
    if (!lowered) {
      Graph& alone = lowered.emplace();
      lower_lstm(alone, add_alone(alone, node));
      simplify(alone, evaluate, options);
    }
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

// A backend that has a kernel for the operator is judged by that, also where the kernel declines the layer.
bool lacks_operator(const Backend& backend, const Node& node) {
  const Plan plan = backend.plan(node);
  return std::holds_alternative<Refusal>(plan) && std::get<Refusal>(plan).why == Why::op;
}

bool takes_in_parts(const Backend& backend, const Node& node, const Evaluator& evaluate,
                    const SessionOptions& options) {
  Graph alone;
  add_alone(alone, node);
  expand_layers(alone, [&](const Layer& layer) {
    return layer.op.has_expansion() && lacks_operator(backend, alone.node(layer.id()));
  });
  simplify(alone, evaluate, options);
  return supports_all(backend, alone);
}

// Expands a layer whose operator the backends lack, or which the first that takes it at all takes only in parts.
void expand_lacking_operators(Graph& graph, const Backends& backends, const Evaluator& evaluate,
                              const SessionOptions& options) {
  const auto is_chosen = [&](const Layer& layer) {
    if (!layer.op.has_expansion()) return false;
    const Node node = graph.node(layer.id());
    bool do_all_lack_it = true;
    for (const auto& backend : backends) {
      if (supports(*backend, node)) return false;
      if (!lacks_operator(*backend, node)) {
        do_all_lack_it = false;
      } else if (backends.size() > 1 && takes_in_parts(*backend, node, evaluate, options)) {
        return true;
      }
    }
    return do_all_lack_it;
  };
  if (expand_layers(graph, is_chosen)) simplify(graph, evaluate, options);
}

// Early, so that every later pass sees the layers inside. Only the reference takes control flow whole.
void expand_control_flow(Graph& graph, const Backends& backends) {
  expand_layers(graph, [&](const Layer& layer) {
    if (layer.op.is<ops::Decision>()) return true;
    return layer.op.is<ops::ControlFlow>() && (backends.size() > 1 || !supports(*backends[0], graph.node(layer.id())));
  });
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
  expand_control_flow(graph, backends);
  simplify(graph, evaluate, options);
  if (backends.size() > 1) expand_refused_layers(graph, backends, evaluate, options);
  override_layers(graph, backends);
  lower_lstms(graph, backends, evaluate, options);
  expand_lacking_operators(graph, backends, evaluate, options);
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
