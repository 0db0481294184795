#pragma once

#include "conformance/oracle/expected_case.h"

namespace assay {

// The least and the greatest right result of each element of an output, in its own type. Both are NaN where the result
// must be.
struct ElementBounds {
  Tensor lower;
  Tensor upper;
};

// For each output of a data set, at the grade `standard` and under every convention. Throws Unsupported, with the
// reason, where such bounds would fail a right backend or prove nothing.
std::vector<ElementBounds> element_bounds(const ExpectedCase& expected_case, size_t set);

}  // namespace assay
