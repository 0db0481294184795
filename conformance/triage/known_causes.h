#pragma once

#include "conformance/triage/backend_triage.h"
#include "conformance/triage/failed_case.h"
#include "conformance/triage/trigger_tests.h"

// Whether a known failure covers a failure. It does only where an experiment shows the failure to be that entry's.
// Each function returns null if no entry does.
namespace assay {

// An entry that lists this very case: one that could not be shrunk, or someone else's file.
BackendTriage::Known* find_recorded(BackendTriage& backend_triage, const FailedCase& failed,
                                    const shrink::Symptom& symptom);
// An entry for an invalid model of this operator that breaks the same rule.
BackendTriage::Known* find_broken_rule(BackendTriage& backend_triage, const reports::Finding& finding,
                                       const FailedCase& failed, const shrink::Symptom& symptom);
// An entry for the accuracy that these switches' parts give up on purpose.
BackendTriage::Known* find_lossy_entry(BackendTriage& backend_triage, const Strings& switches);

// Whether an entry that is flaky or needs an earlier case might cover it, which depends on how it repeats.
bool may_be_unsteady_entry(BackendTriage& backend_triage, const FailedCase& failed, const shrink::Symptom& symptom);
BackendTriage::Known* find_unsteady(BackendTriage& backend_triage, const FailedCase& failed,
                                    const shrink::Symptom& symptom, Repetition repetition);

// The search for the entry behind a node, or a few nodes, that fail steadily.
class KnownCauses {
 public:
  // Errors up to `explained_error` are already accounted for, and the search is for the cause of a larger one.
  KnownCauses(BackendTriage& backend_triage, Target& target, std::optional<double> explained_error = std::nullopt)
      : backend_triage_(backend_triage), target_(target), explained_error_(explained_error) {}

  // An entry whose trigger the case has, and without any part of which it passes. If it goes on failing without one,
  // something else is wrong with it too. `failing` then becomes that case, and the search goes on from there.
  BackendTriage::Known* find_by_removal(shrink::Failing& failing);
  // Whether a step of the shrinker would slide into an entry that find_by_removal() has ruled out.
  bool is_ruled_out(const shrink::Failing& candidate) const;
  // An entry whose cause the case was shrunk to. `start` is the case before that.
  BackendTriage::Known* find_by_cause(const shrink::Failing& start, const shrink::Failing& smallest,
                                      const reports::Trigger& trigger) const;

  // An entry with the same switches that a shrunk case would have joined as a finding.
  BackendTriage::Known* find_by_switch(const reports::Finding& fresh) const;

  // The condition of the entry that find_by_removal() returned.
  const reports::Trigger* condition_met() const { return condition_met_; }

 private:
  struct Condition {
    BackendTriage::Known* known;
    const reports::Trigger* trigger;

    bool operator==(const Condition&) const = default;
  };

  std::vector<Condition> conditions_for(const shrink::Failing& failing) const;
  bool fits(const Condition& condition, const shrink::Failing& failing) const;

  BackendTriage& backend_triage_;
  Target& target_;
  std::optional<double> explained_error_;
  std::vector<Condition> ruled_out_;
  const reports::Trigger* condition_met_ = nullptr;
};

}  // namespace assay
