#pragma once

#include "reports/report.h"

// What the user asked to have checked, by naming a model or a folder, and did not get a verdict on.
namespace assay::reports {

// If the path is a model that was not judged end to end, or a folder in which nothing was judged: a sentence that says
// so, and what to do about it.
std::optional<std::string> why_unjudged(const Report& report, const GivenPath& given, const BackendReport& backend);
// Those sentences, for every path and backend.
std::vector<std::string> list_unjudged(const Report& report);

// The cases in folders whose files are broken.
int64_t count_bad_cases(const Report& report);

// For the cases in folders: "15 of 200 cases on onednn (12 declined, 3 inconclusive)". Empty if all were judged.
std::string describe_unjudged_cases(const Report& report);

}  // namespace assay::reports
