#pragma once

#include "reports/report.h"

// What a run amounts to. The exit status and every format go by this.
namespace assay::reports {

// It had valid cases, and neither passed nor failed any.
bool passed_nothing(const BackendReport& backend);
// Failed cases that belong to known findings.
int64_t known_cases(const Report& report, const BackendReport& backend);

struct Outcome {
  bool failed = false;
  std::string words;  // "2 new findings, 1 known failure"
};
Outcome outcome_of(const Report& report);

}  // namespace assay::reports
