#pragma once

#include <string>
#include <string_view>

#include "conformance/generate/invalid/mutation.h"

namespace assay::fuzz {

// One change to an encoded case: a mutation of the invalid suite, or a change to the graph. The result is a well-formed
// model, and often a valid one.
std::string mutate_encoded_case(std::string_view bytes, unsigned seed, const Scramble& scramble);

}  // namespace assay::fuzz
