#pragma once

#include "conformance/generate/patterns/pattern_suite.h"
#include "conformance/sources/series.h"

namespace assay {

PendingCase pending_pattern_case(const PatternKey& key);

// One for each selected idiom.
std::vector<Series> pattern_series(const Selection& selection);

// The default cases reach each near miss of an idiom about once, and then often in a form that a given optimiser does
// not match at all. These are the next ones, twice as many, of the idioms that belong to this shard.
std::vector<Series> further_pattern_series(const Selection& selection, Shard shard);

}  // namespace assay
