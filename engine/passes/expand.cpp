#include "engine/passes/expand.h"

#include <algorithm>

#include "engine/backend/engine_ops.h"
#include "engine/graph/builder.h"
#include "engine/ops/boundary.h"
#include "engine/ops/custom.h"
#include "engine/ops/reshape.h"
#include "engine/passes/constants.h"
#include "engine/passes/custom_layers.h"
#include "engine/passes/rewrite.h"

namespace assay {
namespace {

bool can_stay(const Operator& op, const std::vector<std::string>& native_ops) {
  if (op.schema().domain != assay_domain) return true;
  return std::count(native_ops.begin(), native_ops.end(), text("{}.{}", op.schema().domain, op.name())) > 0;
}

// The parts have rules of their own, or none, so the layer's rules on values must be checked before them.
NodeBuilder::Slots checked_sources(GraphBuilder& builder, const Graph& graph, const Layer& layer, const Node& node) {
  NodeBuilder::Slots sources = layer.sources();
  for (const size_t input : inputs_checked_at_run_time(graph, layer)) {
    sources[input] = builder.add(ops::CheckedInput{std::make_shared<const Node>(node), input}, {sources[input]});
  }
  return sources;
}

// Each result takes the name of an output, so it must be a tensor of its own.
void separate_results(GraphBuilder& builder, const Layer& layer, const Node& node, NodeBuilder::Slots& results) {
  NodeBuilder::Slots taken = layer.sources();
  results.resize(layer.output_count());
  for (size_t i = 0; i < results.size(); ++i) {
    if (!node.has_output(i)) {
      results[i] = {};
    } else if (std::ranges::count(taken, results[i]) > 0) {
      results[i] = builder.add(ops::Identity{}, {results[i]});
    }
    taken.push_back(results[i]);
  }
}

}  // namespace

bool expand_layers(Graph& graph, const std::function<bool(const Layer&)>& is_chosen) {
  bool changed = false;
  // The limit grows, so that the parts are asked about too.
  for (LayerId id = 0; id < graph.id_limit(); ++id) {
    if (!graph.contains(id) || !is_chosen(graph.layer(id))) continue;
    const Layer& layer = graph.layer(id);
    if (!layer.op.has_expansion()) {
      throw Unsupported(Why::op, text("{} has no form in standard operators", layer.op.name()));
    }
    GraphBuilder builder(graph, layer);
    const Node node = graph.node(id);
    NodeBuilder::Slots results = layer.op.expand(builder, node, checked_sources(builder, graph, layer, node));
    separate_results(builder, layer, node, results);
    replace_layer(graph, id, results);
    changed = true;
  }
  return changed;
}

bool expand_to_standard(Graph& graph, const std::vector<std::string>& native_ops) {
  const bool had_custom_layers = expand_custom_layers(graph, [&](const Layer& layer) {
    const std::string wanted = text("{}.{}", custom_domain, layer.op.name());
    return std::any_of(native_ops.begin(), native_ops.end(),
                       [&](const std::string& native) { return equal_ignoring_case(native, wanted); });
  });
  return expand_layers(graph, [&](const Layer& layer) { return !can_stay(layer.op, native_ops); }) || had_custom_layers;
}

}  // namespace assay
