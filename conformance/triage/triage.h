#pragma once

#include "conformance/triage/triage_result.h"

namespace assay {

// Finds the cause of a failure. All that it knows of earlier ones is in their findings, so a run can be resumed from
// its report. If the search goes wrong, the case is filed as it is: this throws only when the run is interrupted.
TriageResult triage(const FailedCase& failed, const std::vector<reports::Finding>& findings,
                    std::span<BackendTriage> backend_triages);

// What one of TriageResult::other_failures adds to the findings, if anything. It is best asked once the run's own
// failures have had their turn, so that those stand for their bugs.
std::optional<TriageResult> triage_other(const OtherFailure& other, const std::vector<reports::Finding>& findings,
                                         std::span<BackendTriage> backend_triages);

}  // namespace assay
