#pragma once

#include "conformance/triage/shrink/shrinker.h"
#include "conformance/triage/triage_result.h"

// Whether a finding of this run explains a failure, which then need not be shrunk. Each returns null if none does.
namespace assay {

// Testing a crash or a hang costs a new worker, and testing a large case costs as much as hundreds of small ones. Once
// a finding has this many cases, such a case joins it if it has the finding's traits and message, with no experiment.
// The run fails either way. A known failure always needs the experiment.
inline constexpr int64_t cases_before_trust = 6;
const reports::Finding* find_trusted(const ResultMaker& results, const shrink::Failing& failing);

// A finding with the same cure, whose trigger is enough for the failure of the shrinker's case, and is needed for it.
const reports::Finding* find_explanation(const ResultMaker& results, shrink::Shrinker& shrinker, Target& target);

// The backend's finding of a lower precision, with the failure's operators added, if that accounts for it.
std::optional<TriageResult> join_lower_precision(const ResultMaker& results, const shrink::Failing& failing,
                                                 Target& target);

}  // namespace assay
