#pragma once

#include "conformance/generate/suites/single_layer.h"

namespace assay {

// A row of the operator's pairwise covering table, which is a function of the seed. None past its end.
// Together the rows have every pair of features that a search through the generator's layers has come upon: pairs
// with an element type in that type, and all others in the operator's commonest one. `size=huge` is in no pair.
// Rows are found as they are first asked for, on any thread, and then kept.
std::optional<LayerChoice> covering_row(uint64_t seed, const Generator& generator, int64_t index);

}  // namespace assay
