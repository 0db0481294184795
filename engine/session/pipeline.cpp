#include "engine/session/pipeline.h"

#include "engine/passes/assignment.h"
#include "engine/passes/constants.h"
#include "engine/passes/dead_layers.h"

namespace assay {

TensorFactories run_passes(Graph& graph, const Backends& backends, const Evaluator& evaluate,
                           const SessionOptions& options) {
  freeze_shape_values(graph);
  if (options.remove_dead_layers) remove_dead_layers(graph);
  if (options.fold_constants) fold_constants(graph, evaluate);
  check_constant_values(graph);
  assign_backends(graph, backends, options.placement_seed);
  return connect_edges(graph, backends, options.import_memory);
}

}  // namespace assay
