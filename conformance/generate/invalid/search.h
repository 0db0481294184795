#pragma once

#include "conformance/case/validation.h"
#include "conformance/generate/generator.h"

namespace assay {

// In full, and the operator's own before those that all have. A custom layer has none.
Strings rule_names(const Generator& generator);

// A small valid layer, with one data set and its outputs declared exactly.
Case draw_valid_layer(const Generator& generator, DType dtype, uint64_t seed);

// A model that is one mutation from a valid one, is refused by that rule, and is marked so. The caller names the case.
// Nothing if a bounded search finds none. Each round starts from a new valid layer.
std::optional<Case> find_invalid_case(const Generator& generator, DType dtype, std::string_view rule, uint64_t seed,
                                      int most_rounds = 400);

}  // namespace assay
