#include "conformance/triage/whole_case.h"

#include <algorithm>

#include "conformance/case/description.h"
#include "conformance/triage/bounds.h"
#include "conformance/triage/explanation.h"
#include "conformance/triage/known_causes.h"
#include "conformance/triage/race.h"
#include "conformance/triage/smaller_repro.h"

namespace assay {
namespace {

using reports::Finding;
using reports::Status;
using reports::Trigger;
using shrink::fail_alike;
using shrink::Failing;

// How many cases a finding that could not be shrunk remembers. As a known failure it covers only those.
constexpr size_t most_recorded_cases = 2000;

}  // namespace

Repetition WholeCase::repetition() {
  if (!repetition_) repetition_ = backend_triage_.workers().find_repetition(failed_);
  return *repetition_;
}

bool WholeCase::always_repeats() {
  if (!repetition_ && fail_alike(try_case(failed_.expected_case, target()).verdict, verdict_))
    repetition_ = Repetition::always;
  return repetition() == Repetition::always;
}

bool WholeCase::is_like_an_unsteady_finding() const {
  return find_unshrunk(Trait::Kind::earlier_case) != nullptr || find_unshrunk(Trait::Kind::not_repeated) != nullptr;
}

bool WholeCase::fails_afresh() {
  if (!fails_afresh_)
    fails_afresh_ = fail_alike(backend_triage_.workers().try_afresh(failed_.expected_case).verdict, verdict_);
  return *fails_afresh_;
}

TriageResult WholeCase::file_unshrunk() { return fails_afresh() ? file_as_it_is() : file_unrepeated(); }

TriageResult WholeCase::file_unrepeated() {
  if (std::optional<TriageResult> race = join_race_of_its_operators()) return std::move(*race);
  for (const Trait::Kind need : {Trait::Kind::earlier_case, Trait::Kind::not_repeated}) {
    const Finding* same = find_unshrunk(need);
    if (same != nullptr && same->cases >= cases_before_trust) return join_whole(*same);
  }
  if (backend_triage_.workers().fails_after(failed_.earlier, failed_.expected_case, verdict_)) {
    if (const Finding* same = find_unshrunk(Trait::Kind::earlier_case)) return join_whole(*same);
    Case paired = case_;
    paired.earlier = backend_triage_.workers().find_earlier_cases(failed_.expected_case, verdict_, failed_.earlier);
    return add_whole(whole({Trait::Kind::earlier_case}), ExpectedCase(std::move(paired)));
  }
  return file({Trait::Kind::not_repeated});
}

Finding WholeCase::whole(const Trait& need) const {
  Finding finding = results_.whole(need);
  finding.bounds = bounds_of(symptom_);
  return finding;
}

// Counts the case, as it is, towards that finding.
TriageResult WholeCase::join_whole(const Finding& same) const {
  return joined(same, [&](Finding& finding) { widen(finding.bounds.value(), symptom_, names_in(case_)); });
}

// A new finding that has no trigger to look for. Its repro may still be made smaller.
TriageResult WholeCase::add_whole(Finding fresh, const ExpectedCase& repro) const {
  TriageWorkers& workers = backend_triage_.workers();
  const Trigger& trigger = fresh.conditions.at(0);
  if (fresh.switches.empty() && verdict_.status != Status::timeout &&
      (trigger.has_need(Trait::Kind::content) || trigger.has_need(Trait::Kind::unshrunk)))
    fresh.switches = shrink::find_cure(repro, verdict_, workers.target()).value_or(Strings());
  std::optional<Case> smaller =
      trigger.has_need(Trait::Kind::content) ? std::nullopt : smaller_repro(repro, symptom_, workers);
  if (!smaller) return results_.add(std::move(fresh), repro, failed_.trial);
  const ExpectedCase smallest(std::move(*smaller));
  const Trial trial = smallest.source().earlier.empty()
                          ? try_case(smallest, workers.target(verdict_.status == Status::timeout))
                          : workers.try_afresh(smallest);
  if (!fail_alike(trial.verdict, verdict_)) return results_.add(std::move(fresh), repro, failed_.trial);
  if (trigger.has_need(Trait::Kind::unshrunk)) {
    fresh.trigger = "as in " + describe_model(*smallest.source().model);
    fresh.bounds.value().cases.insert(case_hash(smallest.source()));
  }
  return results_.add(std::move(fresh), smallest, trial);
}

TriageResult WholeCase::file(const Trait& need, const std::optional<std::string>& words) const {
  Finding fresh = whole(need);
  if (words) fresh.trigger = *words;
  const Finding* same = results_.find([&](const Finding& finding) { return finding.id == fresh.id; });
  if (same == nullptr) return add_whole(std::move(fresh), failed_.expected_case);
  return join_whole(*same);
}

TriageResult WholeCase::file_invalid() const {
  const Trait need{.kind = Trait::Kind::broken_rule, .value = case_.variant};
  BackendTriage::Known* known = find_broken_rule(backend_triage_, results_.whole(need), failed_, symptom_);
  return known != nullptr ? results_.under_known(*known) : file(need);
}

// To the first known failure or finding that is a race and passes the test.
std::optional<TriageResult> WholeCase::join_race(const Test& test) {
  const auto fits = [&](const Finding& finding) { return is_of_race(finding.conditions.at(0)) && test(finding); };
  for (BackendTriage::Known& known : backend_triage_.known()) {
    if (fits(known.finding)) return results_.under_known(known);
  }
  const Finding* same = results_.find(fits);
  if (same == nullptr) return std::nullopt;
  return join_whole(*same);
}

std::optional<TriageResult> WholeCase::join_race_of_its_operators() {
  return join_race([&](const Finding& race) {
    return verdict_.status == race.status && std::ranges::includes(case_.ops(), race.ops);
  });
}

TriageResult WholeCase::file_varying() {
  std::optional<TriageResult> race = join_race_of_its_operators();
  return race ? std::move(*race) : file_unshrunk();
}

TriageResult WholeCase::file_race(const Failing& race) {
  const Strings ops = racing_operators(race, target());
  const Strings& cure = race.cure.value();
  // A rare race may not show in its node alone, and is then known by all the operators of its graph.
  const auto is_same = [&](const Finding& other) {
    return other.switches == cure && (std::ranges::includes(ops, other.ops) || std::ranges::includes(other.ops, ops));
  };
  if (std::optional<TriageResult> same = join_race(is_same)) return std::move(*same);
  Finding fresh = whole({Trait::Kind::unshrunk});
  fresh.ops = ops;
  fresh.conditions[0].switches = fresh.switches = cure;
  fresh.trigger = "as in " + describe_model(*case_.model);
  fresh.notes.emplace_back("its results differ from run to run");
  fresh.id = results_.free_id(fresh);
  return add_whole(std::move(fresh), failed_.expected_case);
}

TriageResult WholeCase::file_as_it_is() const {
  TriageResult triaged = file({Trait::Kind::unshrunk}, "as in " + describe_model(*case_.model));
  std::set<std::string>& cases = triaged.finding.bounds.value().cases;
  if (cases.size() < most_recorded_cases) triaged.has_changed |= cases.insert(case_hash(case_)).second;
  return triaged;
}

const Finding* WholeCase::find_unshrunk(Trait::Kind need) const {
  return results_.find([&](const Finding& finding) {
    return finding.conditions.at(0).has_need(need) && fail_alike({finding.status, finding.reason}, verdict_) &&
           std::ranges::includes(case_.ops(), finding.ops);
  });
}

}  // namespace assay
