#pragma once

#include "reports/report.h"

// How bad each finding is, and the order in which findings are listed.
namespace assay::reports {

// From the way in which it fails and what that needs. It does not read `finding.severity`.
Severity severity_of(const Finding& finding);

// Whether its cases still await triage, because the run's time was up or the run was interrupted.
bool is_postponed(const Finding& finding);
// The value of the Trait::Kind::unshrunk that marks such a finding.
inline constexpr std::string_view postponed_mark = "postponed";

// Worst first. Within a severity, new findings come before known ones, and the finding least like those before it
// comes next. Ties keep their order, so ranking a ranked list changes nothing.
void rank(std::vector<Finding>& findings);

}  // namespace assay::reports
