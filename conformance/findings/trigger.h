#pragma once

#include "conformance/shrink/shrinker.h"
#include "reports/report.h"

// What a failure needs. reports/cause.h says when two count as one.
namespace assay {

// The only need of a case that is filed without being shrunk.
inline constexpr const char* whole_case_need = "the case as it is";
inline constexpr const char* earlier_case_need = "an earlier case in the same worker";
inline constexpr const char* not_repeated_need = "chance";
// That of someone else's file, which only its stored outputs judge: the hash of its content.
std::string content_need(uint64_t content_hash);
bool is_content_trigger(const reports::Trigger& trigger);

// Varies the smallest case one thing at a time, and fills in the finding's `conditions`, `trigger`, `passes_if` and
// `notes`. `failed` is the backend's trial of `smallest`.
void state_trigger(reports::Finding& finding, shrink::Shrinker& shrinker, const Judge& smallest, const Trial& failed);

// Whether a case with these traits has all that the trigger needs.
bool holds_for(const reports::Trigger& trigger, const shrink::Traits& traits);
// The specimen without every setting that the trigger does not need. If that still fails, the trigger explains it.
shrink::Specimen with_only(const reports::Trigger& trigger, shrink::Specimen specimen);
// A trigger that needs every setting that the specimen has.
reports::Trigger residue_of(const shrink::Specimen& specimen);

// From the finding's operators, status, reason and first conditions: no value, size, path or seed has a part in it.
std::string finding_id(const reports::Finding& finding, std::string_view backend);

}  // namespace assay
