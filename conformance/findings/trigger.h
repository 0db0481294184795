#pragma once

#include "conformance/shrink/shrinker.h"
#include "reports/report.h"

// What a failure needs, and when two failures count as one.
namespace assay {

// Varies the smallest case one thing at a time, and fills in the finding's `conditions`, `trigger`, `passes_if` and
// `notes`. `failed` is the backend's trial of `smallest`.
void state_trigger(reports::Finding& finding, shrink::Shrinker& shrinker, const Judge& smallest, const Trial& failed);

// Whether the specimen has all that the trigger needs, and still fails once every other setting is taken away.
// That costs one evaluation. With `is_lenient`, traits that are not decisive may be missing.
bool explains(const reports::Trigger& trigger, shrink::Shrinker& shrinker, bool is_lenient);

// What must be equal for two failures to have one cause, the trigger aside.
std::string symptom_of(reports::Status status, const std::string& reason, const reports::Trigger& trigger);

// Whether the cause behind `general` would account for `specific`.
bool accounts_for(const reports::Trigger& general, const reports::Trigger& specific);

// From the finding's operators, status, reason and first conditions: no value, size, path or seed has a part in it.
std::string finding_id(const reports::Finding& finding, std::string_view backend);

// For a case that only its stored outputs judge, and that is someone else's file.
reports::Trigger content_trigger(const Case& identified);
bool is_content_trigger(const reports::Trigger& trigger);

}  // namespace assay
