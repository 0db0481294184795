#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/graph/graph.h"

namespace assay {

// Replaces each chosen layer of a typed graph by its operator's expansion, and each chosen part of that in turn.
// Returns whether anything changed. Throws Unsupported for a chosen layer that has no expansion.
bool expand_layers(Graph& graph, const std::function<bool(const Layer&)>& is_chosen);

// For outside runtimes: replaces each layer of Assay's own domains by standard ones, unless `native_ops` lists it, as
// in "ai.assay.Stack". A vendor's operators stay. The graph must be typed, and the new layers hold for those types
// alone. Returns whether anything changed.
bool expand_to_standard(Graph& graph, const std::vector<std::string>& native_ops);

}  // namespace assay
