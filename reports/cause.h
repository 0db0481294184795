#pragma once

#include "reports/report.h"

// When two failures count as one. These rules need no backend, so they also serve to merge reports.
namespace assay::reports {

// Among a trigger's needs, for a failure that only large tensors show.
inline constexpr const char* size_need = "size";

// "Pad.mode" of "Pad.mode=reflect".
std::string setting_of(const std::string& trait);
// The diagnosis of outputs that would be right if this trait's attribute or input were left out.
std::string ignoring(const std::string& trait);

// What must be equal for two failures to have one cause, their operators and triggers aside.
std::string symptom_of(Status status, const std::string& reason, const Trigger& trigger);

// Whether the cause behind `general` would account for `specific`.
bool accounts_for(const Trigger& general, const Trigger& specific);

// Whether `later` belongs to `earlier`, even if its id is another. A known failure never covers a wider one.
bool have_one_cause(const Finding& earlier, const Finding& later);
// Counts the cases of `later` towards `earlier`, whose id and repro stay.
void absorb(Finding& earlier, const Finding& later);

}  // namespace assay::reports
