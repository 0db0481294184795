#pragma once

#include "engine/graph/inference.h"

// Passes over what a typed graph knows before it runs.
namespace assay {

// Feeds each input that decides a shape from a constant, and forgets the other values that inference has worked out.
// Afterwards a tensor has a value only if it is a constant, as the later passes expect.
void freeze_shape_values(Graph& graph);

// Replaces each layer that reads nothing but constants and shapes by its results.
void fold_constants(Graph& graph, const Evaluator& evaluate);

// Validates the checked() inputs that are constant, so that no backend plans with invalid ones.
void check_constant_values(const Graph& graph);

// Drops the values of constants, but for those that decide a shape. The graph can still be drawn, but not compiled.
void release_constants(Graph& graph);

// The layer's checked() inputs that are not constant.
std::vector<size_t> inputs_checked_at_run_time(const Graph& graph, const Layer& layer);

}  // namespace assay
