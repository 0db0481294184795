#pragma once

#include "reports/case_changes.h"

namespace assay::reports {

// What the counts in two reports prove about the same cases, for when their results are not at hand. If fewer f16
// cases of Conv pass than before, then some that passed no longer do, whatever else got better. Changes that cancel in
// every count stay unseen. No case is named.
CaseChanges compare_counts(const Report& before, const BackendReport& old_backend, const Report& after,
                           const BackendReport& new_backend);

}  // namespace assay::reports
