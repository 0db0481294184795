#include "engine/passes/custom_layers.h"

#include <algorithm>

#include "engine/backend/custom_host.h"
#include "engine/backend/engine_ops.h"
#include "engine/graph/builder.h"
#include "engine/graph/order.h"
#include "engine/ops/boundary.h"
#include "engine/ops/reshape.h"
#include "engine/passes/rewrite.h"

namespace assay {
namespace {

using Slots = GraphBuilder::Slots;

Slots add_body(GraphBuilder& builder, const Graph& body, Slots sources) {
  std::erase(sources, OutputSlot{});
  std::map<OutputSlot, OutputSlot> copies{{OutputSlot{}, OutputSlot{}}};
  const std::vector<LayerId> inputs = body.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) copies[{inputs[i], 0}] = sources[i];

  const auto first = static_cast<LayerId>(builder.graph().id_limit());
  for (const LayerId id : topological_order(body)) {
    const Layer& layer = body.layer(id);
    if (layer.op.is<ops::Input>() || layer.op.is<ops::Output>()) continue;
    Slots operands;
    for (const OutputSlot source : layer.sources()) operands.push_back(copies.at(source));
    for (const OutputSlot slot : builder.add_multi(layer.op, operands, layer.output_count())) {
      builder.graph().tensor(slot).value = body.tensor({id, slot.index}).value;
      copies[{id, slot.index}] = slot;
    }
  }

  Slots results;
  for (const LayerId id : body.outputs()) {
    const OutputSlot slot = copies.at(body.layer(id).source(0));
    // Each result takes over a name, so it must be a tensor of its own.
    const bool is_shared = slot.layer < first || std::count(results.begin(), results.end(), slot) > 0;
    results.push_back(is_shared ? builder.add(ops::Identity{}, {slot}) : slot);
  }
  return results;
}

}  // namespace

bool is_served(const Backends& backends, std::string_view type) {
  return std::any_of(backends.begin(), backends.end(), [&](const auto& backend) {
    const CustomHost* host = as_custom_host(*backend);
    return host != nullptr && host->serves(type);
  });
}

bool has_custom_layers(const Graph& graph) {
  const std::vector<LayerId> ids = graph.layers();
  return std::any_of(ids.begin(), ids.end(), [&](LayerId id) { return graph.layer(id).op.is<ops::Custom>(); });
}

bool expand_custom_layers(Graph& graph, const std::function<bool(const Layer&)>& keeps) {
  bool changed = false;
  for (const LayerId id : graph.layers()) {
    if (!graph.contains(id)) continue;
    const Layer& layer = graph.layer(id);
    const auto* custom = layer.op.as<ops::Custom>();
    if (custom == nullptr || (keeps && keeps(layer))) continue;
    if (!custom->body) {
      throw Unsupported(Why::op, text("the custom layer {} has no reference in standard operators", layer.op.name()));
    }
    GraphBuilder builder(graph, layer);
    replace_layer(graph, id, add_body(builder, *custom->body, layer.sources()));
    changed = true;
  }
  return changed;
}

void override_layers(Graph& graph, const Backends& backends) {
  for (const LayerId id : graph.layers()) {
    Layer& layer = graph.layer(id);
    if (!ops::needs_backend(layer.op) || layer.op.is<ops::Custom>() || !is_served(backends, layer.op.name())) continue;
    TensorTypes outputs;
    for (size_t i = 0; i < layer.output_count(); ++i) outputs.push_back(graph.type({id, i}));
    Node node = graph.node(id);
    node.op = ops::Custom(layer.op, layer.sources().size(), std::move(outputs));
    for (const auto& backend : backends) {
      const CustomHost* host = as_custom_host(*backend);
      if (host != nullptr && host->overrides(node)) layer.op = node.op;
    }
  }
}

}  // namespace assay
