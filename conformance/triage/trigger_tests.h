#pragma once

#include "conformance/triage/trigger.h"

// The experiments that show whether a trigger explains a failure.
namespace assay {

// Whether a case with these traits has all that the trigger needs.
bool holds_for(const reports::Trigger& trigger, const shrink::Traits& traits);
// Whether a case with these traits is past the largest size at which the trigger's repro is known to pass.
bool is_large_enough(const reports::Trigger& trigger, const shrink::Traits& traits);
// Whether the shrunk case with the trigger `found` needs all that `known` does, and as much of it.
bool needs_as_much(const reports::Trigger& found, const reports::Trigger& known);

// The case without every setting that the trigger does not need.
Case with_only(const reports::Trigger& trigger, Case source, int64_t most_elements);

// What came of taking each part of a trigger away from a failing case, one part at a time.
struct Removal {
  // A case that lacks one part and still fails in the same way. So the trigger is not all that is wrong here.
  std::optional<shrink::Failing> survivor;
  bool is_cured_by_setting = false;  // It passed without one of the settings that the trigger needs.
  bool is_size_untested = false;     // The trigger needs a size, and no smaller case could be judged.
};
Removal remove_trigger(const reports::Trigger& trigger, shrink::Shrinker& shrinker);

}  // namespace assay
