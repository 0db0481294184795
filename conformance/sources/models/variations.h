#pragma once

#include "conformance/sources/case_plan.h"

namespace assay {

// A group of a model's layers as an idiom: in miniature, and then with one thing changed at a time, as the suite
// `pattern` changes its own. The cases are named "ID~0", "ID~1" and so on, and the first has no change.
std::vector<PendingCase> variations_of(const Case& group, const std::string& path, uint64_t seed, int64_t count);

}  // namespace assay
