#pragma once

#include <span>
#include <string>

#include "engine/graph/graph.h"

namespace assay {

// The graph in Graphviz's language: each layer's type, name and parameters, and each edge's type as far as it is known.
// For a compiled graph, pass the session's backend names: it then shows each layer's backend and each edge's strategy.
std::string to_dot(const Graph& graph, std::span<const std::string> backend_names = {});

}  // namespace assay
