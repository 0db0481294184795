#pragma once

#include "conformance/case/case.h"
#include "conformance/case/random.h"

namespace assay {

// The same case with one or two dimensions symbolic or unknown, and with further data sets in which those grow,
// shrink, and are 1 or 0. The validators tell which axes can change together, so no generator has to.
// Nothing if none can. A further data set may still break a rule on computed values, such as an index's range.
std::optional<Case> with_open_shapes(const Case& fixed, Random& random);

}  // namespace assay
