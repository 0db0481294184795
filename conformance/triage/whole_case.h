#pragma once

#include "conformance/triage/shrink/shrinker.h"
#include "conformance/triage/triage_result.h"

namespace assay {

// Files a failure for which no trigger can be found: it is of an invalid model or of someone's file, it needs an
// earlier case, it is a race, or it does not come back.
class WholeCase {
 public:
  WholeCase(const FailedCase& failed, const shrink::Symptom& symptom, BackendTriage& backend_triage,
            const ResultMaker& results)
      : failed_(failed),
        case_(failed.expected_case.source()),
        verdict_(failed.trial.verdict),
        symptom_(symptom),
        backend_triage_(backend_triage),
        results_(results) {}

  // These make their experiment once.
  Repetition repetition();
  bool always_repeats();
  bool fails_afresh();
  // These make none.
  bool is_known_not_to_repeat() const { return repetition_ && repetition_ != Repetition::always; }
  bool is_like_an_unsteady_finding() const;

  // With this as its only need. `words` say more of the trigger than that does.
  TriageResult file(const Trait& need, const std::optional<std::string>& words = std::nullopt) const;
  TriageResult file_invalid() const;
  TriageResult file_as_it_is() const;
  TriageResult file_race(const shrink::Failing& race);
  // Its results differ from run to run, yet no switch was seen to cure it.
  TriageResult file_varying();
  // The shrinker could not keep its failure.
  TriageResult file_unshrunk();
  // It passes in a new worker.
  TriageResult file_unrepeated();

 private:
  using Test = std::function<bool(const reports::Finding&)>;

  Target& target() { return backend_triage_.workers().target(verdict_.status == reports::Status::timeout); }
  reports::Finding whole(const Trait& need) const;
  TriageResult join_whole(const reports::Finding& same) const;
  TriageResult add_whole(reports::Finding fresh, const ExpectedCase& repro) const;
  std::optional<TriageResult> join_race(const Test& test);
  std::optional<TriageResult> join_race_of_its_operators();
  const reports::Finding* find_unshrunk(Trait::Kind need) const;

  const FailedCase& failed_;
  const Case& case_;
  const reports::Verdict& verdict_;
  const shrink::Symptom& symptom_;
  BackendTriage& backend_triage_;
  const ResultMaker& results_;
  std::optional<Repetition> repetition_;
  std::optional<bool> fails_afresh_;
};

}  // namespace assay
