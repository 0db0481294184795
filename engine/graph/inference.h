#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/graph/graph.h"

namespace assay {

// Computes the outputs of a node whose inputs all have values: one tensor for each entry of Node::outputs.
// The engine holds no arithmetic, so whoever makes a session hands it one.
using Evaluator = std::function<std::vector<Tensor>(const Node&)>;

// Checks what needs no tensors: required inputs are connected, graph inputs have an element type, there is no cycle.
void verify(const Graph& graph);

// Verifies, then validates every layer and gives every output its type for these inputs.
// Tensors that decide a shape get their values too, so a graph input that has one is now bound to it.
void infer_types(Graph& graph, std::span<const Tensor> inputs, const Evaluator& evaluate);

// The same for one layer, not an Input, whose sources are done.
void infer_layer(Graph& graph, LayerId id);

}  // namespace assay
