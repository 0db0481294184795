#pragma once

#include "conformance/triage/shrink/shrinker.h"
#include "reports/report.h"

// How far a bug reaches: measured when its finding is made, widened by each case that joins the finding, and applied
// when it has become a known failure.
namespace assay {

using shrink::names_in;

// For a failure that is not shrunk: only its error and its message.
reports::Bounds bounds_of(const shrink::Symptom& symptom);
// Also runs the repro in the other element types, and at larger sizes.
reports::Bounds measure_bounds(const shrink::Failing& repro, Target& target);
// The size from which the repro passes at every size that is tried, or 0. It is grown by at most `most_growth` times.
int64_t measure_passing_size(const shrink::Failing& repro, Target& target, int64_t most_growth = INT64_MAX);

// So that they hold this failure too. `names` are those of names_in().
void widen(reports::Bounds& bounds, const shrink::Symptom& symptom, const Strings& names);
void widen(reports::Bounds& bounds, const shrink::Failing& failing);

bool has_message(const reports::Bounds& bounds, const shrink::Symptom& symptom, const Strings& names);
// Whether its message is one of theirs, and its error at most of their order.
bool admits(const reports::Bounds& bounds, const shrink::Symptom& symptom, const Strings& names);
// Whether the bug may be there in the case's element type and at its size.
bool reaches(const reports::Bounds& bounds, const shrink::Failing& failing);

// For Bounds::cases. Stored outputs have no part in it, since a repro gains them.
std::string case_hash(Case hashed);

}  // namespace assay
