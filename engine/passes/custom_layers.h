#pragma once

#include <functional>
#include <string_view>

#include "engine/backend/backend.h"
#include "engine/graph/graph.h"

namespace assay {

// Whether one of the backends has a user's kernel for this type of layer.
bool is_served(const Backends& backends, std::string_view type);

bool has_custom_layers(const Graph& graph);

// Replaces the custom layers of a typed graph by their references, except those that `keeps` holds for.
// Unsupported if one has no reference. Returns whether anything changed.
bool expand_custom_layers(Graph& graph, const std::function<bool(const Layer&)>& keeps = nullptr);

// Makes a custom layer of each built-in one that a user's kernel overrides, so that no pass fuses or lowers it.
void override_layers(Graph& graph, const Backends& backends);

}  // namespace assay
