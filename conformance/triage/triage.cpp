#include "conformance/triage/triage.h"

#include <algorithm>
#include <variant>

#include "backends/worker/remote_runtime.h"
#include "conformance/case/case_folder.h"
#include "conformance/case/description.h"
#include "conformance/triage/bounds.h"
#include "conformance/triage/explanation.h"
#include "conformance/triage/harmful_change.h"
#include "conformance/triage/known_causes.h"
#include "conformance/triage/race.h"
#include "conformance/triage/shrink/graph_parts.h"
#include "conformance/triage/whole_case.h"
#include "reports/cause.h"

namespace assay {
namespace {

using reports::Failure;
using reports::Finding;
using reports::Status;
using reports::Trigger;
using reports::Verdict;
using shrink::fail_alike;
using shrink::Failing;
using shrink::Shrinker;

// A larger case whose results vary is likely a race too.
constexpr int64_t most_varying_elements = 1 << 18;

// The search for one failure's cause, from the cheapest test to the most expensive.
class Triage {
 public:
  Triage(const FailedCase& failed, const std::vector<Finding>& findings, std::span<BackendTriage> backend_triages)
      : failed_(failed),
        case_(failed.expected_case.source()),
        verdict_(failed.trial.verdict),
        symptom_(shrink::symptom_in(failed.expected_case, failed.trial)),
        backend_triage_(backend_triages[failed.backend]),
        results_(failed, findings, backend_triages),
        whole_(failed, symptom_, backend_triage_, results_) {}

  TriageResult run() {
    if (BackendTriage::Known* known = find_recorded(backend_triage_, failed_, symptom_))
      return results_.under_known(*known);
    const bool has_no_oracle = failed_.expected_case.graph() == nullptr && !failed_.expected_case.due_refusal();
    // Stored outputs hold only for the file as it is.
    if (verdict_.failed_with(Failure::stored_output) || verdict_.by_stored_outputs ||
        (has_no_oracle && case_.data.at(0).has_stored_outputs())) {
      return whole_.file(content_need(content_hash(case_)),
                         "the file " + std::filesystem::path(case_.id).filename().string());
    }
    if (failed_.expected_case.due_refusal()) return whole_.file_invalid();
    if (may_be_unsteady_entry(backend_triage_, failed_, symptom_)) {
      if (BackendTriage::Known* known = find_unsteady(backend_triage_, failed_, symptom_, whole_.repetition())) {
        return results_.under_known(*known);
      }
    }
    if (!case_.earlier.empty()) return whole_.file({Trait::Kind::earlier_case});
    if (!can_shrink(failed_.expected_case)) return whole_.file_as_it_is();
    if (const Finding* layer = find_wrong_layer()) return {*layer};
    if (whole_.is_known_not_to_repeat()) return whole_.file_unrepeated();
    return file_by_parts();
  }

  // Cases that run() came upon, and that fail for another cause than the one it gave.
  const std::vector<OtherFailure>& other_failures() const { return other_failures_; }

 private:
  // A known failure, or the result for a failure that none covers.
  using Cause = std::variant<BackendTriage::Known*, TriageResult>;

  Target& target() { return backend_triage_.workers().target(verdict_.status == Status::timeout); }

  // A wrong value has shown on a freshly prepared model too, so a large model can do without its other data sets.
  Case case_to_shrink() const {
    Case whole = shrink::shrinkable_case(failed_.expected_case);
    if (std::ssize(whole.model->nodes) > shrink::most_cheap_nodes && verdict_.failed_with(Failure::value)) {
      whole.data = {whole.data.at(failed_.trial.set)};
    }
    return whole;
  }

  // A known failure covers only its own nodes. So what is left of the graph is run too, until that no longer fails.
  TriageResult file_by_parts() {
    BackendTriage::Known* first_known = nullptr;
    std::set<const Trigger*> removed;
    for (std::optional<Failing> rest = Failing{case_to_shrink(), symptom_}; rest;) {
      // Each crash costs a worker, so the cure of one is looked for only once it is down to its part.
      const int64_t nodes = std::ssize(rest->tried.model->nodes);
      if (verdict_.status == Status::fail && nodes > 1 && nodes <= shrink::most_cheap_nodes) find_cure(*rest, target());
      if (is_race(*rest)) return whole_.file_race(*rest);
      shrink::GraphParts parts(*rest, suspected_operators(), target());
      std::optional<Failing> without_trigger;
      while (std::optional<Failing> part = parts.next()) {
        KnownCauses known_causes(backend_triage_, target());
        Cause cause = find_cause(std::move(*part), known_causes);
        if (TriageResult* triaged = std::get_if<TriageResult>(&cause)) {
          keep_others(parts.other_failures());
          if (std::optional<Failing> left = nodes <= shrink::most_cheap_nodes ? parts.rest() : std::nullopt)
            keep_others({*left});
          return std::move(*triaged);
        }
        if (first_known == nullptr) first_known = std::get<BackendTriage::Known*>(cause);
        // This keeps the node, and so shows a bug in its fusion with another.
        const Trigger* met = known_causes.condition_met();
        if (met != nullptr && !without_trigger && !parts.is_whole() && removed.insert(met).second) {
          Shrinker shrinker(*rest, target());
          without_trigger = remove_trigger(*met, shrinker).survivor;
        }
      }
      std::optional<Failing> next = without_trigger ? without_trigger : parts.rest();
      if (std::optional<TriageResult> triaged = next ? std::nullopt : file_excess_error(*rest, parts))
        return std::move(*triaged);
      rest = std::move(next);
    }
    return results_.under_known(*first_known);
  }

  // A node with a small known error does not account for a gross one in its graph.
  std::optional<TriageResult> file_excess_error(const Failing& graph, shrink::GraphParts& parts) {
    if (!graph.symptom.verdict.failed_with(Failure::value)) return std::nullopt;
    const double explained = parts.largest_explained_error();
    if (graph.symptom.error <= explained) return std::nullopt;
    KnownCauses known_causes(backend_triage_, target(), explained);
    Shrinker shrinker(graph, target());
    shrinker.avoid([&](const Failing& candidate) { return known_causes.is_ruled_out(candidate); });
    shrinker.drop_nodes();
    Cause cause = find_cause(shrinker.failing(), known_causes);
    TriageResult* triaged = std::get_if<TriageResult>(&cause);
    return triaged != nullptr ? std::optional(std::move(*triaged)) : std::nullopt;
  }

  void keep_others(const std::vector<Failing>& others) {
    for (const Failing& other : others) {
      Case tried = other.tried;
      tried.id = case_.id;
      tried.suite = case_.suite;
      tried.change = case_.change;
      tried.before_change = case_.before_change;
      other_failures_.push_back(
          {std::move(tried), failed_.backend, failed_.path, other.symptom.verdict.status == Status::timeout});
    }
  }

  Cause find_cause(Failing part, KnownCauses& known_causes) {
    if (BackendTriage::Known* known = known_causes.find_by_removal(part)) return if_it_repeats(known);
    const auto join = [&](const Finding& same) {
      return joined(same, [&](Finding& finding) { widen(finding.bounds.value(), part); });
    };
    if (std::optional<TriageResult> triaged = join_lower_precision(results_, part, target()))
      return std::move(*triaged);
    if (const Finding* trusted = find_trusted(results_, part)) return join(*trusted);

    find_cure(part, target());
    if (is_race(part)) return whole_.file_race(part);
    if (is_loss_on_purpose(part, target())) {
      if (BackendTriage::Known* known = find_lossy_entry(backend_triage_, *part.cure)) return known;
      if (const Finding* same = results_.find([&](const Finding& finding) { return is_loss_by(finding, *part.cure); }))
        return join(*same);
    }
    if (part.varies && shrink::elements_in(part.tried) > most_varying_elements) return whole_.file_varying();
    Shrinker shrinker(part, target());
    shrinker.avoid([&](const Failing& candidate) { return known_causes.is_ruled_out(candidate); });
    const Finding* explained = find_explanation(results_, shrinker, target());
    if (explained == nullptr && shrinker.drop_settings()) explained = find_explanation(results_, shrinker, target());
    const std::set<std::string> changes =
        part.is_curable() ? find_harmful_change(case_, target()) : std::set<std::string>();
    if (explained != nullptr && !reports::are_other_changes(explained->changes, changes)) return join(*explained);

    // What a worker has run before misleads the shrinker too. Starting a worker is slow, so retry in a fresh one only
    // if this backend has already had such a failure.
    if (whole_.is_like_an_unsteady_finding() && !whole_.fails_afresh()) return whole_.file_unrepeated();
    return shrink_to_cause(part, shrinker, known_causes, changes);
  }

  Cause shrink_to_cause(const Failing& part, Shrinker& shrinker, const KnownCauses& known_causes,
                        const std::set<std::string>& changes) {
    Trigger residue = residue_of(shrinker.failing());
    shrinker.finish();
    shrinker.update_cure();
    const ExpectedCase smallest(shrinker.smallest());
    const Trial trial = try_case(smallest, target());
    if (!fail_alike(trial.verdict, shrinker.failure())) return whole_.file_unshrunk();

    Finding fresh = describe(shrinker, smallest, trial);
    fresh.changes = changes;
    residue.details = fresh.conditions[0].details;
    if (BackendTriage::Known* known = known_causes.find_by_cause(part, shrinker.failing(), fresh.conditions[0]))
      return known;
    if (BackendTriage::Known* known = known_causes.find_by_switch(fresh)) return known;
    keep_others(shrinker.other_failures());
    add_wider_cause(fresh, part);
    if (const Finding* kin = results_.find([&](const Finding& finding) { return have_one_cause(finding, fresh); })) {
      // The next case like this one is then explained without being shrunk.
      if (residue.ops == fresh.conditions[0].ops && !is_of_lower_precision(fresh.conditions[0]))
        fresh.conditions.push_back(residue);
      return joined(*kin, [&](Finding& finding) {
        fresh.bounds.reset();
        absorb(finding, fresh);
        widen(finding.bounds.value(), part);
        widen(finding.bounds.value(), shrinker.failing());
        ++finding.shrunk;
      });
    }
    const Trial confirmed = backend_triage_.workers().try_afresh(smallest);
    if (!fail_alike(confirmed.verdict, trial.verdict)) return whole_.file_unshrunk();
    fresh.id = results_.free_id(fresh);
    fresh.bounds = measure_bounds(shrinker.failing(), target());
    widen(*fresh.bounds, part);
    return results_.add(std::move(fresh), smallest, confirmed);
  }

  // With all that have_one_cause() goes by, and no id yet.
  Finding describe(Shrinker& shrinker, const ExpectedCase& smallest, const Trial& trial) {
    Finding finding = results_.draft(smallest.source().ops(), shrinker.failure());
    finding.smallest = describe_model(*smallest.source().model);
    finding.bounds = bounds_of(shrinker.failing().symptom);
    state_trigger(finding, shrinker, smallest, trial, target());
    return finding;
  }

  // The shrinker may end at a need that the case itself can do without. The case is then shrunk again from there, so
  // that the finding will cover it as a known failure, or so that its second bug is not lost.
  void add_wider_cause(Finding& finding, const Failing& part) {
    if (is_of_lower_precision(finding.conditions[0])) return;
    Shrinker experiments(part, target());
    std::optional<Failing> survivor = remove_trigger(finding.conditions[0], experiments).survivor;
    if (!survivor) return;
    find_cure(*survivor, target());
    Shrinker shrinker(*survivor, target());
    shrinker.avoid([&](const Failing& candidate) {
      return candidate.tried.ops() == finding.ops &&
             holds_for(finding.conditions[0], shrink::traits_of(candidate.tried));
    });
    shrinker.drop_settings();
    shrinker.finish();
    shrinker.update_cure();
    const ExpectedCase smallest(shrinker.smallest());
    const Finding wider = describe(shrinker, smallest, try_case(smallest, target()));
    if (have_one_cause(finding, wider)) {
      absorb(finding, wider);
    } else if (!shrinker.failing().symptom.is_borderline()) {
      keep_others({shrinker.failing()});
    }
  }

  // A failure that comes by chance passes without the trigger as it would have with it.
  Cause if_it_repeats(BackendTriage::Known* known) {
    if (whole_.always_repeats()) return known;
    return whole_.file_unrepeated();
  }

  // The operators that already have a finding of their own.
  Strings suspected_operators() const {
    Strings ops;
    const auto add = [&](const Finding& finding) {
      for (const Trigger& trigger : finding.conditions) {
        const Strings& own = ops_of(finding, trigger);
        if (own.size() == 1 && !trigger.has_need(Trait::Kind::broken_rule)) ops.push_back(own[0]);
      }
      return false;
    };
    results_.find(add);
    for (const BackendTriage::Known& known : backend_triage_.known()) add(known.finding);
    return ops;
  }

  // A model with a wrong layer is wrong as a whole too, and cutting it down would take minutes to say so.
  const Finding* find_wrong_layer() const {
    return results_.find([&](const Finding& finding) {
      return finding.status == verdict_.status && reports::is_part_of_model(finding.first_suite) &&
             finding.first_suite != reports::variation_suite && case_.suite != reports::variation_suite &&
             case_.suite != reports::model_suite && finding.first_path == failed_.path;
    });
  }

  const FailedCase& failed_;
  const Case& case_;
  const Verdict& verdict_;
  shrink::Symptom symptom_;
  BackendTriage& backend_triage_;
  ResultMaker results_;
  WholeCase whole_;
  std::vector<OtherFailure> other_failures_;
};

TriageResult triage_with_others(const FailedCase& failed, const std::vector<Finding>& findings,
                                std::span<BackendTriage> backend_triages) {
  Triage search(failed, findings, backend_triages);
  TriageResult triaged = search.run();
  // Few experiments are made on a known failure, and the run's result must not depend on which.
  if (!triaged.finding.known) triaged.other_failures = search.other_failures();
  return triaged;
}

// A pool that leaves its padding out gives a wrong mean, and NaN where that is all of its window. With no case of the
// run to show for it, the second is not worth a finding. Only a shared trigger shows that the two have one cause.
bool differ_only_in_error(const Finding& fresh, const Finding& earlier) {
  if (fresh.conditions.at(0).needs.empty() && fresh.conditions.at(0).at_least.empty()) return false;
  return fresh.backend == earlier.backend && failed_with(fresh, Failure::value) &&
         failed_with(earlier, Failure::value) && std::ranges::any_of(earlier.conditions, [&](Trigger trigger) {
           trigger.error_order = fresh.conditions.at(0).error_order;
           return trigger == fresh.conditions.at(0);
         });
}

TriageResult search_for_cause(const FailedCase& failed, const std::vector<Finding>& findings,
                              std::span<BackendTriage> backend_triages) {
  // A backend that got custom layers as standard operators has failed on those, which can be shrunk.
  if (failed.expected_case.graph() != nullptr && failed.trial.sent_model.expanded &&
      has_custom_layer(failed.expected_case)) {
    Case sent = failed.expected_case.source();
    sent.model = failed.trial.sent_model.rewritten.value();
    const ExpectedCase expected_case(std::move(sent));
    return triage_with_others({expected_case, failed.trial, failed.backend, failed.earlier, failed.path}, findings,
                              backend_triages);
  }
  return triage_with_others(failed, findings, backend_triages);
}

}  // namespace

TriageResult triage(const FailedCase& failed, const std::vector<Finding>& findings,
                    std::span<BackendTriage> backend_triages) {
  try {
    return search_for_cause(failed, findings, backend_triages);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    const ResultMaker results(failed, findings, backend_triages);
    Finding finding = results.whole({Trait::Kind::unshrunk});
    finding.notes.push_back(text("it was not shrunk: {}", error.what()));
    // Its error may be what could not be measured.
    finding.bounds = {.worst_error = shrink::nan_error, .cases = {case_hash(failed.expected_case.source())}};
    return results.add_or_join(std::move(finding));
  }
}

std::optional<TriageResult> triage_other(const OtherFailure& other, const std::vector<Finding>& findings,
                                         std::span<BackendTriage> backend_triages) {
  const ExpectedCase expected_case(other.tried);
  const Trial trial = try_case(expected_case, backend_triages[other.backend].workers().target(other.is_hang));
  if (!reports::is_failure(trial.verdict.status)) return std::nullopt;
  TriageResult triaged = triage({expected_case, trial, other.backend, {}, other.path}, findings, backend_triages);
  Finding& finding = triaged.finding;
  // Only a trigger shows that it is not the first failure in another guise.
  if (!triaged.has_changed || finding.known || finding.conditions.at(0).error_order.empty()) return std::nullopt;
  if (triaged.repro) {
    if (std::ranges::any_of(findings, std::bind_front(differ_only_in_error, std::cref(finding)))) return std::nullopt;
    finding.met_while_shrinking = true;
    finding.cases = 1;
    finding.notes.push_back(text("it was met while shrinking {}, which fails in another way", finding.first_case));
  }
  return triaged;
}

}  // namespace assay
