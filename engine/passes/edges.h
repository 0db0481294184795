#pragma once

#include <map>
#include <memory>

#include "engine/backend/backend.h"
#include "engine/graph/graph.h"

namespace assay {

// Constants have no entry: each backend gets its own copy of those that it reads.
using TensorFactories = std::map<OutputSlot, std::shared_ptr<TensorFactory>>;

// Chooses each output's factory in an assigned graph, and puts an Import or a Copy layer before the consumers that do
// not list it. Running it again changes nothing. Unsupported names the two layers of an edge that nothing can bridge.
TensorFactories connect_edges(Graph& graph, const Backends& backends, bool allow_import = true);

bool can_import(const TensorFactory& from, const TensorFactory& to);

}  // namespace assay
