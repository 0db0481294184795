#include "conformance/findings/triage.h"

#include <algorithm>

#include "conformance/case/description.h"
#include "conformance/findings/trigger.h"
#include "engine/model/onnx.h"
#include "engine/ops/custom.h"

namespace assay {
namespace {

using reports::Failure;
using reports::Finding;
using reports::Status;
using reports::Trigger;
using reports::Verdict;
using shrink::fail_alike;
using shrink::Shrinker;

// Once this many cases have been shrunk in full only to arrive at one finding, its trigger is read leniently.
constexpr int64_t shrinks_before_lenience = 6;

// Stand for the trigger of a case that is filed as it is.
constexpr const char* whole_case = "the case as it is";
constexpr const char* earlier_case = "an earlier case in the same worker";
constexpr const char* not_repeated = "unknown: it did not fail again";

// A user's kernel may count on shapes that no validator knows of.
bool can_shrink(const Judge& judge) {
  const Graph* graph = judge.graph();
  return graph != nullptr && judge.judged().earlier.empty() && judge.judged().suite != "custom" &&
         std::ranges::none_of(graph->layers(), [&](LayerId id) { return graph->layer(id).op.is<ops::Custom>(); });
}

std::string verdict_words(const Verdict& verdict) {
  const bool has_name = verdict.status == Status::fail || verdict.status == Status::convention;
  return std::string(name_of(verdict.status)) + (has_name ? text(" ({})", verdict.reason) : "");
}

}  // namespace

// The search for one failure's cause.
class Triage::Inquiry {
 public:
  Inquiry(std::vector<Subject>& subjects, const FailedCase& failed, std::vector<Finding>& findings)
      : subjects_(subjects), subject_(subjects[failed.backend]), failed_(failed), findings_(findings) {}

  Filing run() {
    const Case& judged = failed_.judge.judged();
    if (failed_.verdict.failed_with(Failure::stored_output) || failed_.verdict.by_stored_outputs) {
      return file_whole(content_trigger(judged), "the stored outputs of " + judged.id.substr(judged.id.rfind('/') + 1));
    }
    if (judged.suite == "invalid") return file_whole("a model that breaks " + judged.variant);
    if (!judged.earlier.empty()) return file_whole(earlier_case);
    if (!can_shrink(failed_.judge)) return file_whole(whole_case);

    // What a worker has run before misleads the shrinker too, so a backend that has shown this is asked afresh.
    if (const std::optional<size_t> moody = find_moody(); moody && !fails_afresh()) return {*moody};
    return shrink_and_file();
  }

 private:
  Filing shrink_and_file() {
    Target& target = subject_.bench.target(failed_.verdict.status == Status::timeout);
    Shrinker shrinker(shrink::Specimen::of(failed_.judge), failed_.verdict, target);
    shrinker.drop_nodes();
    std::optional<size_t> explained = find_explanation(shrinker);
    if (!explained && shrinker.descend(shrink::type_variations)) explained = find_explanation(shrinker);
    if (explained) return {*explained};
    if (!shrinker.still_fails(shrinker.smallest())) return file_unshrunk();

    shrinker.finish();
    const Judge smallest(shrinker.smallest().to_case());
    const Trial trial = subject_.bench.try_afresh(smallest);
    if (!fail_alike(trial.verdict, failed_.verdict)) return file_unshrunk();

    Finding finding = draft(smallest.judged().ops, trial.verdict);
    state_trigger(finding, shrinker, smallest, trial);
    const std::optional<size_t> kin = find_kin(finding);
    if (!kin) return add(std::move(finding), smallest);
    Finding& joined = findings_[*kin];
    ++joined.shrunk;
    if (std::ranges::count(joined.conditions, finding.conditions[0]) == 0) {
      joined.conditions.push_back(finding.conditions[0]);
    }
    return {*kin};
  }

  Filing file_unshrunk() {
    if (fails_afresh()) return file_whole(whole_case);
    if (const std::optional<size_t> moody = find_moody()) return {*moody};
    Case paired = failed_.judge.judged();
    paired.earlier = subject_.bench.find_earlier_cases(failed_.judge, failed_.verdict, failed_.earlier);
    if (paired.earlier.empty()) return file_whole(not_repeated);
    return add(whole(earlier_case), Judge(std::move(paired)));
  }

  bool fails_afresh() const { return fail_alike(subject_.bench.try_afresh(failed_.judge).verdict, failed_.verdict); }

  Finding draft(Strings ops, const Verdict& verdict) const {
    return {.backend = subject_.label,
            .ops = std::move(ops),
            .status = verdict.status,
            .reason = verdict.reason,
            .detail = verdict.detail,
            .first_case = failed_.judge.judged().id};
  }

  Finding whole(const Trigger& trigger, const std::string& words) const {
    const Case& judged = failed_.judge.judged();
    Finding finding = draft(judged.op.empty() ? judged.ops : Strings{judged.op}, failed_.verdict);
    finding.conditions = {trigger};
    finding.trigger = words;
    finding.id = finding_id(finding, subject_.identity);
    return finding;
  }
  Finding whole(const std::string& need) const { return whole({.needs = {need}}, need); }

  Filing file_whole(const Trigger& trigger, const std::string& words) {
    Finding finding = whole(trigger, words);
    if (const std::optional<size_t> same = find_id(finding.id)) return {*same};
    return add(std::move(finding), failed_.judge);
  }
  Filing file_whole(const std::string& need) { return file_whole({.needs = {need}}, need); }

  std::optional<size_t> find_id(const std::string& id) const {
    const auto found = std::ranges::find(findings_, id, &Finding::id);
    return found == findings_.end() ? std::nullopt : std::optional<size_t>(found - findings_.begin());
  }

  std::optional<size_t> find_moody() const {
    const std::optional<size_t> found = find_id(whole(earlier_case).id);
    return found ? found : find_id(whole(not_repeated).id);
  }

  template <class Test>
  std::optional<size_t> find_trigger(const Strings& ops, const Test& test) const {
    for (size_t i = 0; i < findings_.size(); ++i) {
      const Finding& finding = findings_[i];
      if (finding.backend != subject_.label || finding.ops != ops) continue;
      for (const Trigger& trigger : finding.conditions) {
        const bool looks_alike = symptom_of(finding.status, finding.reason, trigger) ==
                                 symptom_of(failed_.verdict.status, failed_.verdict.reason, trigger);
        if (looks_alike && test(finding, trigger)) return i;
      }
    }
    return std::nullopt;
  }

  std::optional<size_t> find_explanation(Shrinker& shrinker) const {
    return find_trigger(shrinker.smallest().ops(), [&](const Finding& finding, const Trigger& trigger) {
      return explains(trigger, shrinker, finding.shrunk >= shrinks_before_lenience);
    });
  }

  // Also gives the finding its id.
  std::optional<size_t> find_kin(Finding& fresh) const {
    fresh.id = finding_id(fresh, subject_.identity);
    if (const std::optional<size_t> same = find_id(fresh.id)) return same;
    // A known failure must not cover for one that is wider than itself.
    return find_trigger(fresh.ops, [&](const Finding& finding, const Trigger& trigger) {
      return accounts_for(trigger, fresh.conditions[0]) ||
             (!finding.known && accounts_for(fresh.conditions[0], trigger));
    });
  }

  Filing add(Finding finding, const Judge& judge) {
    Case repro = judge.with_stored_outputs();
    const Model model = parse_model(repro.onnx);
    finding.smallest = describe_model(model);
    finding.values = describe_values(model, repro.data.at(0).inputs);
    for (Subject& other : subjects_) {
      if (&other == &subject_) continue;
      finding.elsewhere[other.label] = verdict_words(try_case(judge, other.bench.target()).verdict);
    }
    if (auto rewritten = deliver(judge, 0, subject_.bench.target()).rewritten) repro.onnx = std::move(*rewritten);
    findings_.push_back(std::move(finding));
    return {findings_.size() - 1, std::move(repro)};
  }

  std::vector<Subject>& subjects_;
  Subject& subject_;
  const FailedCase& failed_;
  std::vector<Finding>& findings_;
};

Filing Triage::file(const FailedCase& failed, std::vector<Finding>& findings) {
  return Inquiry(subjects_, failed, findings).run();
}

}  // namespace assay
