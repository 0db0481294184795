#pragma once

#include "conformance/triage/triage_result.h"

// Filing a failure with no experiment, when there is no time for one. It needs no worker.
namespace assay {

// The finding that such a failure belongs to, without a repro. Failures of one operator share it if they fail alike
// and have the same severity, and so do all graphs. A resumed run takes its cases up again if it `is_postponed`.
reports::Finding draft_unexamined(const reports::Result& result, reports::Severity severity, bool is_postponed,
                                  const BackendTriage& backend_triage);

// Completes a new such finding from its first case, and returns its repro.
Case describe_unexamined(reports::Finding& finding, const ExpectedCase& expected_case, const Trial& trial);

// Notes the case in the finding's bounds, so that an entry which is made of the finding covers it.
void record_unexamined(reports::Finding& finding, const ExpectedCase& expected_case, const Trial& trial);

}  // namespace assay
