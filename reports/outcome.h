#pragma once

#include "reports/report.h"

// What a run amounts to. The exit status and every format go by this.
namespace assay::reports {

// It had valid generated cases, and neither passed nor failed any. For a user's models and folders, see unjudged.h.
bool passed_nothing(const Report& report, const BackendReport& backend);
// Failed cases that belong to known findings.
int64_t known_cases(const Report& report, const BackendReport& backend);

// Whether it is new, and of a severity that --fail-on lists.
bool fails_run(const Report& report, const Finding& finding);

struct Outcome {
  bool failed = false;
  std::string words;  // "2 new findings, 1 known failure"
};
Outcome outcome_of(const Report& report);

}  // namespace assay::reports
