#pragma once

#include "engine/graph/graph.h"
#include "engine/model/model.h"
#include "engine/op/operator.h"

namespace assay {

// At the canonical opset. Inputs and outputs keep their names; other tensors keep theirs where those are free.
// Throws Unsupported for a graph that holds what only passes make.
Model export_graph(const Graph& graph, Operator::Listing attributes = Operator::Listing::file);

}  // namespace assay
