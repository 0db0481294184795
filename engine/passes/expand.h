#pragma once

#include <string>
#include <vector>

#include "engine/graph/graph.h"

namespace assay {

// For outside runtimes: replaces each layer of a domain other than ONNX's by standard ones, unless `native_ops` lists
// it, as in "ai.assay.Stack". The graph must be typed, and the new layers hold for those types alone.
// Returns whether anything changed.
bool expand_to_standard(Graph& graph, const std::vector<std::string>& native_ops);

}  // namespace assay
