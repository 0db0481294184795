#include "conformance/triage/known_causes.h"

#include <algorithm>

#include "conformance/case/case_folder.h"
#include "conformance/triage/bounds.h"
#include "conformance/triage/precision_note.h"
#include "reports/cause.h"

namespace assay {
namespace {

using reports::Trigger;
using shrink::Failing;
using shrink::Symptom;
using Known = BackendTriage::Known;

bool has_need(const Known& known, Trait::Kind kind) { return known.finding.conditions[0].has_need(kind); }

bool fails_in_its_way(const Known& known, const Trigger& trigger, const reports::Verdict& verdict) {
  return mode_of(known.finding, trigger) == mode_of(verdict, trigger);
}

// Whether the entry's bug is still there, and could give this message or an error of this size.
bool could_give(BackendTriage& backend_triage, Known& known, const Symptom& symptom, Strings names) {
  if (backend_triage.passes(known)) return false;
  names.insert(names.end(), known.names.begin(), known.names.end());
  const reports::Bounds& bounds = backend_triage.bounds(known);
  if (admits(bounds, symptom, names)) return true;
  // An older entry knows only its repro's message, and one bug often trips several checks of one kernel.
  return !known.entry.failure.bounds && std::ranges::any_of(bounds.messages, [&](const std::string& message) {
    return reports::say_much_the_same(symptom.verdict.status, message, symptom.message);
  });
}

// The first entry that passes the test, and whose bug could have given the failure.
Known* find_entry(BackendTriage& backend_triage, const FailedCase& failed, const Symptom& symptom,
                  const std::function<bool(Known&)>& test) {
  for (Known& known : backend_triage.known()) {
    if (fails_in_its_way(known, known.finding.conditions[0], symptom.verdict) && test(known) &&
        could_give(backend_triage, known, symptom, names_in(failed.expected_case.source()))) {
      return &known;
    }
  }
  return nullptr;
}

Known* find_entry_of_precision(BackendTriage& backend_triage, const Failing& failing, Target& target) {
  for (Known& known : backend_triage.known()) {
    for (const Trigger& trigger : known.finding.conditions) {
      const LowerPrecision* lower =
          is_of_lower_precision(trigger) ? find_lower_precision(trigger.diagnosis.value().value) : nullptr;
      if (lower != nullptr && ops_of(known.finding, trigger) == failing.tried.ops() && !backend_triage.passes(known) &&
          fits_precision(failing, *lower, target)) {
        return &known;
      }
    }
  }
  return nullptr;
}

bool is_unsteady_entry_for(const Known& known, const Case& source) {
  return (known.entry.failure.is_flaky || has_need(known, Trait::Kind::earlier_case)) &&
         std::ranges::includes(source.ops(), known.finding.ops);
}

}  // namespace

Known* find_recorded(BackendTriage& backend_triage, const FailedCase& failed, const Symptom& symptom) {
  const Case& source = failed.expected_case.source();
  return find_entry(backend_triage, failed, symptom, [&](Known& known) {
    if (has_need(known, Trait::Kind::content))
      return known.finding.conditions[0].needs.contains(content_need(content_hash(source)));
    if (!has_need(known, Trait::Kind::unshrunk) || !std::ranges::includes(source.ops(), known.finding.ops))
      return false;
    // An older entry recorded only its first case. For a custom layer, no shrunk entry could take the others.
    if (!known.entry.failure.bounds && has_custom_layer(failed.expected_case)) return source.ops() == known.finding.ops;
    return backend_triage.bounds(known).cases.contains(case_hash(source));
  });
}

Known* find_broken_rule(BackendTriage& backend_triage, const reports::Finding& finding, const FailedCase& failed,
                        const Symptom& symptom) {
  return find_entry(backend_triage, failed, symptom, [&](const Known& known) {
    return known.finding.ops == finding.ops && known.finding.conditions[0].needs == finding.conditions[0].needs;
  });
}

Known* find_lossy_entry(BackendTriage& backend_triage, const Strings& switches) {
  for (Known& known : backend_triage.known()) {
    if (is_loss_by(known.finding, switches) && !backend_triage.passes(known)) return &known;
  }
  return nullptr;
}

bool may_be_unsteady_entry(BackendTriage& backend_triage, const FailedCase& failed, const Symptom& symptom) {
  const auto test = [&](const Known& known) { return is_unsteady_entry_for(known, failed.expected_case.source()); };
  return find_entry(backend_triage, failed, symptom, test) != nullptr;
}

Known* find_unsteady(BackendTriage& backend_triage, const FailedCase& failed, const Symptom& symptom,
                     Repetition repetition) {
  if (repetition == Repetition::always) return nullptr;
  return find_entry(backend_triage, failed, symptom, [&](const Known& known) {
    if (!is_unsteady_entry_for(known, failed.expected_case.source())) return false;
    if (has_need(known, Trait::Kind::not_repeated)) return repetition == Repetition::never;
    if (!known.entry.failure.is_flaky) return repetition == Repetition::after_earlier_cases;
    if (has_need(known, Trait::Kind::earlier_case) || has_need(known, Trait::Kind::unshrunk)) return true;
    // No experiment can be made on what does not repeat, so the case must at least have the trigger.
    if (!can_shrink(failed.expected_case)) return false;
    const shrink::Traits traits = shrink::traits_of(shrink::shrinkable_case(failed.expected_case));
    return std::ranges::any_of(known.finding.conditions,
                               [&](const Trigger& trigger) { return holds_for(trigger, traits); });
  });
}

std::vector<KnownCauses::Condition> KnownCauses::conditions_for(const Failing& failing) const {
  std::vector<Condition> conditions;
  const Strings ops = failing.tried.ops();
  for (Known& known : backend_triage_.known()) {
    for (const Trigger& trigger : known.finding.conditions) {
      if (ops_of(known.finding, trigger) == ops && fails_in_its_way(known, trigger, failing.symptom.verdict)) {
        conditions.push_back({&known, &trigger});
      }
    }
  }
  return conditions;
}

bool KnownCauses::fits(const Condition& condition, const Failing& failing) const {
  if (!could_give(backend_triage_, *condition.known, failing.symptom, names_in(failing.tried)) ||
      !reaches(backend_triage_.bounds(*condition.known), failing)) {
    return false;
  }
  // With other options the backend may lack the entry's switches.
  const Strings& offered = target_.info.switches;
  const Strings cure = condition.trigger->switches.value_or(Strings());
  if (cure.empty() ||
      std::ranges::any_of(cure, [&](const auto& name) { return std::ranges::count(offered, name) == 0; }))
    return true;
  return shrink::is_cured_by(cure, ExpectedCase(failing.tried), target_);
}

Known* KnownCauses::find_by_removal(Failing& failing) {
  std::vector<Condition> conditions = conditions_for(failing);
  if (conditions.empty()) return nullptr;
  if (Known* known = find_entry_of_precision(backend_triage_, failing, target_)) return known;
  shrink::Shrinker shrinker(failing, target_);
  const shrink::Traits traits = shrink::traits_of(failing.tried);
  std::optional<std::pair<Condition, Failing>> remainder;
  for (const Condition& condition : conditions) {
    if (std::ranges::count(ruled_out_, condition) > 0) continue;
    if (!fits(condition, failing)) {
      ruled_out_.push_back(condition);
      continue;
    }
    if (!holds_for(*condition.trigger, traits)) continue;
    Removal removal = remove_trigger(*condition.trigger, shrinker);
    if (removal.survivor) {
      if (!remainder) remainder = {condition, std::move(*removal.survivor)};
    } else if (!removal.is_size_untested &&
               (removal.is_cured_by_setting ||
                shrinker.still_fails(with_only(*condition.trigger, failing.tried, shrinker.most_elements())))) {
      condition_met_ = condition.trigger;
      return condition.known;
    }
  }
  if (!remainder) return nullptr;
  ruled_out_.push_back(remainder->first);
  failing = std::move(remainder->second);
  return find_by_removal(failing);
}

bool KnownCauses::is_ruled_out(const Failing& candidate) const {
  if (explained_error_ && candidate.symptom.error <= *explained_error_) return true;
  return std::ranges::any_of(ruled_out_, [&](const Condition& condition) {
    return ops_of(condition.known->finding, *condition.trigger) == candidate.tried.ops() &&
           fits(condition, candidate) && holds_for(*condition.trigger, shrink::traits_of(candidate.tried));
  });
}

Known* KnownCauses::find_by_switch(const reports::Finding& fresh) const {
  if (!has_cure(fresh.conditions.at(0))) return nullptr;
  for (Known& known : backend_triage_.known()) {
    if (has_cure(known.finding.conditions[0]) && have_one_cause(known.finding, fresh) && !backend_triage_.passes(known))
      return &known;
  }
  return nullptr;
}

Known* KnownCauses::find_by_cause(const Failing& start, const Failing& smallest, const Trigger& trigger) const {
  // The shrinker may have filled an empty tensor.
  shrink::Traits traits = shrink::traits_of(start.tried);
  int64_t& elements = traits[{Trait::Kind::elements}];
  elements = std::max(elements, shrink::elements_in(smallest.tried));
  for (const Condition& condition : conditions_for(smallest)) {
    if (std::ranges::count(ruled_out_, condition) > 0 || !fits(condition, smallest)) continue;
    const bool is_same = start.symptom.is_borderline() ? accounts_for(*condition.trigger, trigger)
                                                       : needs_as_much(trigger, *condition.trigger) &&
                                                             is_large_enough(*condition.trigger, traits);
    if (is_same) return condition.known;
  }
  return nullptr;
}

}  // namespace assay
