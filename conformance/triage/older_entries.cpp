#include "conformance/triage/older_entries.h"

#include "conformance/triage/bounds.h"
#include "conformance/triage/failed_case.h"
#include "conformance/triage/trigger.h"
#include "reports/cause.h"

namespace assay {

namespace {

bool has_fractions(const KnownEntry& known) {
  try {
    const ExpectedCase repro(known.repro());
    return can_shrink(repro) && !shrink::fraction_variations(shrink::shrinkable_case(repro)).empty();
  } catch (const InvalidGraph&) {
    return false;  // That is reported if the entry is ever needed.
  }
}

}  // namespace

std::vector<reports::Trigger> conditions_of_older_entry(const KnownEntry& known) {
  const reports::KnownFailure& entry = known.failure;
  std::vector<reports::Trigger> conditions{entry.conditions[0]};
  for (const reports::Trigger& trigger : std::span(entry.conditions).subspan(1)) {
    // A shortcut was not marked as one. Its size is that of some case, and no threshold.
    const bool is_shortcut = trigger.at_least.size() == 1 && trigger.at_least.contains({Trait::Kind::elements});
    if (!is_shortcut) conditions.push_back(trigger);
  }
  // The shrinker made values whole where it could, but the trigger did not say so where it could not.
  reports::Trigger& own = conditions[0];
  const bool is_of_value = failed_with(entry, reports::Failure::value);
  const bool names_values = std::ranges::count(own.at_least, 1, [](const auto& trait) { return trait.second; }) > 0;
  if (is_of_value && own.needs.empty() && !names_values && !entry.repro.empty() && has_fractions(known)) {
    own.at_least[{Trait::Kind::fractions}] = 1;
  }
  return conditions;
}

reports::Bounds bounds_of_older_entry(const reports::KnownFailure& entry, const ExpectedCase& repro,
                                      const Trial& replay, Target& target) {
  reports::Bounds bounds{.worst_error = shrink::nan_error};
  if (shrink::fail_alike(replay.verdict, {entry.status, entry.reason})) {
    const shrink::Symptom symptom = shrink::symptom_in(repro, replay);
    bounds = bounds_of(symptom);
    // One case is too few to tell that a gross error never ends in a NaN.
    if (shrink::largest_error_like(bounds.worst_error) >= shrink::gross_error) bounds.worst_error = shrink::nan_error;
    // A trigger with a need is tested by taking that away. Nothing else limits one without.
    if (entry.conditions.size() == 1 && entry.conditions[0].needs.empty() && can_shrink(repro)) {
      // The backend may have a new bug at large sizes by now, which must not pass for this one.
      constexpr int64_t small_growth = 5;
      const bool is_single_element = shrink::largest_tensor(*repro.graph()) == 1;
      bounds.passes_from = measure_passing_size({shrink::shrinkable_case(repro), symptom}, target,
                                                is_single_element ? small_growth : INT64_MAX);
    }
  }
  bounds.cases = {case_hash(repro.source())};
  return bounds;
}

}  // namespace assay
