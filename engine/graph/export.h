#pragma once

#include "engine/graph/graph.h"
#include "engine/model/model.h"
#include "engine/op/operator.h"

namespace assay {

// At the canonical opset, or at the first later one that has the graph's element types and attributes.
// Inputs and outputs keep their names; other tensors keep theirs where those are free.
// Throws Unsupported for a graph that holds what only passes make.
Model export_graph(const Graph& graph, Operator::Listing attributes = Operator::Listing::file);

// The same for a typed graph, at an opset from oldest_export_opset on. Unsupported says what that cannot express.
Model export_at_opset(const Graph& graph, int64_t opset);

}  // namespace assay
