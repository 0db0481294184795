#include "engine/passes/dead_layers.h"

#include "engine/graph/order.h"
#include "engine/ops/boundary.h"
#include "engine/passes/rewrite.h"

namespace assay {

void remove_dead_layers(Graph& graph) {
  const std::vector<LayerId> order = topological_order(graph);
  for (auto id = order.rbegin(); id != order.rend(); ++id) {
    const Layer& layer = graph.layer(*id);
    if (!layer.op.is<ops::Input>() && !layer.op.is<ops::Output>() && !has_consumers(graph, layer)) {
      graph.erase_layer(*id);
    }
  }
}

}  // namespace assay
