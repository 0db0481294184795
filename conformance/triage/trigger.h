#pragma once

#include "conformance/triage/shrink/shrinker.h"
#include "reports/report.h"

// What a failure needs. reports/cause.h says when two count as one.
namespace assay {

// The only need of someone else's file, which only its stored outputs judge.
Trait content_need(uint64_t content_hash);

// Varies the smallest case one thing at a time, and fills in the finding's `conditions`, `trigger`, `passes_if`,
// `switches` and `notes`. `failed` is the backend's trial of `smallest`.
void state_trigger(reports::Finding& finding, shrink::Shrinker& shrinker, const ExpectedCase& smallest,
                   const Trial& failed, Target& target);

// The longest axis that the trigger asks for, or 1.
int64_t longest_extent(const reports::Trigger& trigger);
// A trigger that needs every setting that the case has.
reports::Trigger residue_of(const shrink::Failing& failing);
// For Trigger::links.
std::set<std::string> links_in(const Case& source);

// From the finding's operators, status, reason, message and first conditions: no value, size, path or seed has a part
// in it.
std::string finding_id(const reports::Finding& finding, std::string_view backend);

// Whether it is a wrong value, and its cure turns off only what the backend says gives up accuracy.
bool is_loss_on_purpose(const shrink::Failing& failing, const Target& target);

}  // namespace assay
