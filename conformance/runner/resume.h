#pragma once

#include <filesystem>

#include "conformance/plan/case_plan.h"
#include "reports/report.h"

namespace assay {

// Takes up the run whose report is `earlier`. `report` has the heading and the backends of this one, and gets the
// findings. Each result that stands is handed to `count`, and its case is taken from the plan.
// Returns how many bytes of `results` stand. BadInput says how the two runs differ.
int64_t resume_run(reports::Report& report, const reports::Report& earlier, const std::filesystem::path& results,
                   CasePlan& plan, const std::function<void(const reports::Result&)>& count);

}  // namespace assay
