#pragma once

#include <cstddef>

#include "engine/graph/graph.h"

namespace assay {

// Throws PastLimit, with the estimate, if judging this many data sets of the typed graph would take more memory than
// this process can have. It computes nothing.
void require_enough_memory(const Graph& typed, size_t data_sets);

}  // namespace assay
