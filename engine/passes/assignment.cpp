#include "engine/passes/assignment.h"

#include <algorithm>
#include <random>

#include "engine/backend/engine_ops.h"

namespace assay {
namespace {

RefusedLayer refused_by_all(const Node& node, const Backends& backends, const std::vector<Refusal>& refusals) {
  if (backends.size() == 1) return {refusals[0].why, refusals[0].reason, node.label};
  Strings reasons;
  for (size_t i = 0; i < backends.size(); ++i) {
    reasons.push_back(text("{}: {}", backends[i]->name(), refusals[i].reason));
  }
  return {refusals.at(0).why, text("no backend supports {} ({})", node.label, join(reasons, "; ")), node.label};
}

// Never empty.
std::vector<size_t> find_supporters(const Node& node, const Backends& backends, bool first_only) {
  std::vector<size_t> supporters;
  std::vector<Refusal> refusals;
  for (size_t i = 0; i < backends.size(); ++i) {
    Plan plan = backends[i]->plan(node);
    if (auto* refusal = std::get_if<Refusal>(&plan)) {
      refusals.push_back(std::move(*refusal));
      continue;
    }
    supporters.push_back(i);
    if (first_only) break;
  }
  if (supporters.empty()) throw refused_by_all(node, backends, refusals);
  return supporters;
}

}  // namespace

bool supports(const Backend& backend, const Node& node) { return std::holds_alternative<Recipe>(backend.plan(node)); }

bool supports_all(const Backend& backend, const Graph& graph) {
  std::vector<LayerId> ids = graph.layers();
  std::erase_if(ids, [&](LayerId id) { return !ops::needs_backend(graph.layer(id).op); });
  return !ids.empty() &&
         std::all_of(ids.begin(), ids.end(), [&](LayerId id) { return supports(backend, graph.node(id)); });
}

void assign_backends(Graph& graph, const Backends& backends, std::optional<uint64_t> seed) {
  std::mt19937_64 random(seed.value_or(0));  // The standard fixes this engine's output, but no distribution's.
  for (const LayerId id : graph.layers()) {
    Layer& layer = graph.layer(id);
    if (!ops::needs_backend(layer.op)) {
      layer.backend.reset();
    } else if (!layer.backend) {
      const std::vector<size_t> supporters = find_supporters(graph.node(id), backends, !seed);
      layer.backend = supporters[random() % supporters.size()];
    }
  }
}

}  // namespace assay
