#pragma once

#include "conformance/execute/trial.h"
#include "conformance/triage/known_file.h"

// What an entry without `bounds` lacks is learned here from its repro.
namespace assay {

std::vector<reports::Trigger> conditions_of_older_entry(const KnownEntry& known);

// `replay` is the backend's trial of the repro.
reports::Bounds bounds_of_older_entry(const reports::KnownFailure& entry, const ExpectedCase& repro,
                                      const Trial& replay, Target& target);

}  // namespace assay
