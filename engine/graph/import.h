#pragma once

#include <functional>

#include "engine/graph/graph.h"
#include "engine/model/model.h"

namespace assay {

// Resolves names, operators and attributes, and brings older opsets to the canonical form. Types are not inferred yet.
// Throws Unsupported for an operator or opset that the engine lacks, and InvalidGraph for a broken model.
// Calls of model-local functions are inlined. A node becomes an ops::Custom instead if it is of the custom domain, or
// if `is_served` says that a backend has a user's kernel for its type.
Graph import_model(const Model& model, const std::function<bool(std::string_view type)>& is_served = nullptr);

}  // namespace assay
