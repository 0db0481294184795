#include "engine/graph/order.h"

#include <algorithm>
#include <queue>

#include "engine/ops/boundary.h"

namespace assay {
namespace {

// Every layer that still waits has a source that waits too, so walking back from any of them must come round.
[[noreturn]] void report_cycle(const Graph& graph, const std::vector<size_t>& waiting) {
  auto id = static_cast<LayerId>(std::find_if(waiting.begin(), waiting.end(), [](size_t n) { return n > 0; }) -
                                 waiting.begin());
  std::vector<LayerId> path;
  std::vector<bool> seen(graph.id_limit());
  while (!seen[id]) {
    seen[id] = true;
    path.push_back(id);
    const std::vector<OutputSlot>& sources = graph.layer(id).sources();
    id = std::find_if(sources.begin(), sources.end(), [&](OutputSlot s) { return s && waiting[s.layer] > 0; })->layer;
  }

  constexpr size_t most_named = 20;
  Strings labels{graph.layer(id).label()};
  for (; path.back() != id && labels.size() < most_named; path.pop_back()) {
    labels.push_back(graph.layer(path.back()).label());
  }
  if (path.back() != id) labels.emplace_back("...");
  labels.push_back(graph.layer(id).label());
  throw InvalidGraph("graph.cycle", "the graph has a cycle: " + join(labels, " -> "));
}

}  // namespace

std::vector<LayerId> topological_order(const Graph& graph) {
  using Entry = std::pair<int, LayerId>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
  const auto make_ready = [&](LayerId id) {
    const Operator& op = graph.layer(id).op;
    ready.emplace(op.is<ops::Input>() ? 0 : op.is<ops::Output>() ? 2 : 1, id);
  };

  const std::vector<LayerId> ids = graph.layers();
  std::vector<size_t> waiting(graph.id_limit());
  for (const LayerId id : ids) {
    for (const OutputSlot source : graph.layer(id).sources()) waiting[id] += source ? 1 : 0;
    if (waiting[id] == 0) make_ready(id);
  }

  std::vector<LayerId> order;
  while (!ready.empty()) {
    const LayerId id = order.emplace_back(ready.top().second);
    ready.pop();
    for (size_t i = 0; i < graph.layer(id).output_count(); ++i) {
      for (const InputSlot consumer : graph.consumers({id, i})) {
        if (--waiting[consumer.layer] == 0) make_ready(consumer.layer);
      }
    }
  }
  if (order.size() < ids.size()) report_cycle(graph, waiting);
  return order;
}

}  // namespace assay
