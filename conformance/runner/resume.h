#pragma once

#include <filesystem>

#include "conformance/runner/runner.h"
#include "conformance/sources/case_plan.h"
#include "conformance/triage/backend_triage.h"
#include "reports/report.h"

namespace assay {

// A case that is done, with each backend's status.
struct DoneCase {
  PendingCase pending;
  std::vector<reports::Status> statuses;
};

struct Resumed {
  int64_t result_bytes = 0;                // How many bytes of the results stand.
  std::vector<DoneCase> sample;            // A few dozen, spread evenly over the cases that passed.
  std::vector<reports::Finding> findings;  // Those that stand: unfolded, and in the order of their first cases.
  Strings spent_repros;                    // Those of the other findings.
};

// Takes up the run whose report is `earlier`. `report` has the heading and the backends of this one. Each case that
// stands is taken from the plan, and handed to `take_up` with the offset of its results. If it has a failure that still
// needs triage, that has no finding, and the case has its `pending`. BadInput says how the two runs differ.
Resumed resume_run(reports::Report& report, const reports::Report& earlier, const std::filesystem::path& results,
                   CasePlan& plan, const std::function<void(Checked, int64_t)>& take_up);

// Runs the sample again, for the changes that no file here shows: another board behind `exec:`, a driver, a variable.
// BadInput names a case that passed and no longer does.
void confirm_passes(const std::vector<DoneCase>& sample, std::span<BackendTriage> backend_triages);

}  // namespace assay
