#pragma once

#include <vector>

#include "engine/graph/graph.h"

namespace assay {

// Inputs first, outputs last, ties in insertion order. A cycle is an InvalidGraph that names its layers.
std::vector<LayerId> topological_order(const Graph& graph);

}  // namespace assay
