#pragma once

#include "engine/graph/graph.h"
#include "engine/model/model.h"

namespace assay {

// Resolves names, operators and attributes, and brings older opsets to the canonical form. Types are not inferred yet.
// Throws Unsupported for an operator or opset that the engine lacks, and InvalidGraph for a broken model.
Graph import_model(const Model& model);

}  // namespace assay
