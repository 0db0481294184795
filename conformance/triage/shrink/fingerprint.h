#pragma once

#include "conformance/case/case.h"

namespace assay::shrink {

// A hash of all that a step of the shrinker can change. Unlike content_hash(), it does not serialize the model, and it
// is never stored.
uint64_t fingerprint(const Case& source);

}  // namespace assay::shrink
