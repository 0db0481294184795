#pragma once

#include <string>
#include <string_view>

#include "fuzz/models/dice.h"

namespace assay::fuzz {

// One change to a sample's tensors, attributes, ports, operators or opset. The result is a well-formed model, and
// often a valid one. `scramble` changes strings.
std::string mutate_sample(std::string_view bytes, unsigned seed, const Scramble& scramble);

}  // namespace assay::fuzz
