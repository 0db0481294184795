#pragma once

#include <optional>

#include "engine/backend/backend.h"
#include "engine/graph/graph.h"

namespace assay {

// An equivalent of an assigned graph in which each layer sees its backend's preferred layout, or `forced`, with few
// transposes. Each operator gives its own rule; see engine/op/layout_rule.h.
// A layer that its backend refuses in the new order keeps the logical one. If that would go against `forced`, or if the
// backend refuses a new transpose, that layer is left without a backend, to be assigned again.
Graph infer_layouts(const Graph& graph, const Backends& backends, std::optional<Layout> forced = std::nullopt);

}  // namespace assay
