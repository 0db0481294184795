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
// Tensors that decide a shape, a branch or a number of trips get their values too, so a graph input that has one is now
// bound to it.
void infer_types(Graph& graph, std::span<const Tensor> inputs, const Evaluator& evaluate);

// The same for one layer, not an Input, whose sources are done.
void infer_layer(Graph& graph, LayerId id);

// Gives the value of an Input layer.
using InputValues = std::function<Tensor(LayerId)>;
// As infer_layer(), but it first computes the values that the layer's types depend on, and traces control flow.
void infer_layer(Graph& graph, LayerId id, const InputValues& inputs, const Evaluator& evaluate);
// Computes a typed tensor, and what that needs, unless the graph has its value already.
const Tensor& compute_value(Graph& graph, OutputSlot slot, const InputValues& inputs, const Evaluator& evaluate);

}  // namespace assay
