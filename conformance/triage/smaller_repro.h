#pragma once

#include "conformance/triage/shrink/symptom.h"
#include "conformance/triage/triage_workers.h"

namespace assay {

// A smaller case that fails in the same way, for a failure whose cause needs no trigger: a case that is invalid on
// purpose, a custom layer's, or one with earlier cases. None for any other, or if none was found.
std::optional<Case> smaller_repro(const ExpectedCase& expected_case, const shrink::Symptom& symptom,
                                  TriageWorkers& workers);

}  // namespace assay
