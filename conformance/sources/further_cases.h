#pragma once

#include "conformance/sources/series.h"

// Most backends are narrow, and refuse nearly all the layer cases of some operators. Such an operator gets further
// cases, from the indices after the planned ones. Those that have a feature which the backend has never got right are
// skipped unsent, so that neither a refusal nor one bug hides the rest of the operator. Idioms get further cases too.
namespace assay {

// Until each backend that `is_wanted` has got this many right, of each operator that it takes at all.
inline constexpr int64_t least_right_cases = 40;

// Null unless the selection has the default number of cases. An operator's further cases all
// belong to one shard, and are the same as in a run without shards.
std::unique_ptr<Sequel> further_cases(const Selection& selection, Shard shard, const std::vector<bool>& is_wanted);

}  // namespace assay
