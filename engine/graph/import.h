#pragma once

#include <functional>

#include "engine/graph/graph.h"
#include "engine/model/model.h"

namespace assay {

// Resolves names, operators and attributes, and brings older opsets to the canonical form. Types are not inferred yet.
// Throws Unsupported for an operator or opset that the engine lacks, and InvalidGraph for a broken model.
// An opset that is newer than Assay knows is read as the newest that it does know.
// Calls of model-local functions are inlined. A node becomes an ops::Custom instead if it is of the custom domain, or
// if `is_served` says that a backend has a user's kernel for its type.
Graph import_model(const Model& model, const std::function<bool(std::string_view type)>& is_served = nullptr);

// The model's opset, if that is newer than Assay knows. Its operators may then mean something else than Assay takes.
std::optional<int64_t> unknown_opset(const Model& model);

// Tools that change a model's inputs often leave the shapes that it declares for other tensors as they were, and
// runtimes take those as hints. So does import_model(). This describes the first one that `typed`, its graph, belies.
std::optional<std::string> find_stale_shape(const Model& model, const Graph& typed);

}  // namespace assay
