#pragma once

#include "engine/graph/inference.h"
#include "engine/passes/edges.h"
#include "engine/session/options.h"

namespace assay {

// Takes a typed graph through the passes that the options leave on, until each layer has a backend and each tensor a
// factory.
TensorFactories run_passes(Graph& graph, const Backends& backends, const Evaluator& evaluate,
                           const SessionOptions& options);

}  // namespace assay
