#include "conformance/findings/triage.h"

#include <algorithm>

#include "conformance/case/case_folder.h"
#include "conformance/case/description.h"
#include "conformance/findings/illustration.h"
#include "conformance/findings/trigger.h"
#include "conformance/trial/delivery.h"
#include "engine/model/onnx.h"
#include "engine/ops/custom.h"
#include "reports/cause.h"

namespace assay {
namespace {

using reports::Failure;
using reports::Finding;
using reports::Status;
using reports::Trigger;
using reports::Verdict;
using shrink::fail_alike;
using shrink::Shrinker;

// To test a crash, a hang or a worker's memory costs a new worker, and to test a large case costs as much as hundreds
// of small ones. A finding with this many cases has shown what it is, and takes such ones by their traits alone.
constexpr int64_t cases_before_trust = 6;
constexpr int64_t most_cheap_elements = 4096;

// A user's kernel may count on shapes that no validator knows of.
bool can_shrink(const Judge& judge) {
  const Graph* graph = judge.graph();
  return graph != nullptr &&
         std::ranges::none_of(graph->layers(), [&](LayerId id) { return graph->layer(id).op.is<ops::Custom>(); });
}

// Whether "PATH#INDEX:NAME" is a layer of this case, whose id is the model's path or its folder.
bool is_layer_of(const std::string& layer_id, const Case& model) {
  const std::string folder = model.id == "." ? "" : model.id + "/";
  return layer_id.starts_with(model.id + '#') || lower_case(layer_id).starts_with(lower_case(folder) + "model.onnx#");
}

std::string verdict_words(const Verdict& verdict) {
  const bool has_name = verdict.status == Status::fail || verdict.status == Status::convention;
  return std::string(name_of(verdict.status)) + (has_name ? text(" ({})", verdict.reason) : "");
}

// The search for one failure's cause, from the cheapest test to the dearest.
class Inquiry {
 public:
  Inquiry(const FailedCase& failed, const std::vector<Finding>& findings, std::span<Suspect> suspects)
      : failed_(failed),
        case_(failed.judge.judged()),
        findings_(findings),
        suspects_(suspects),
        suspect_(suspects[failed.backend]) {}

  Filing run() {
    const bool has_no_oracle = failed_.judge.graph() == nullptr && !failed_.judge.due_refusal();
    if (failed_.verdict.failed_with(Failure::stored_output) || (has_no_oracle && case_.data.at(0).stored_outputs)) {
      return file_whole(content_need(content_hash(case_)),
                        "the file " + std::filesystem::path(case_.id).filename().string());
    }
    if (failed_.judge.due_refusal())
      return file_whole("breaks " + case_.variant, "a model that breaks " + case_.variant);
    if (!case_.earlier.empty()) return file_whole(earlier_case_need, earlier_case_need);
    if (!can_shrink(failed_.judge)) return file_as_it_is();
    if (std::optional<Filing> layer = find_wrong_layer()) return std::move(*layer);
    try {
      return shrink_and_file();
    } catch (const std::logic_error& error) {
      // A fault in the shrinker must not cost the run, nor hide the failure.
      Filing filing = file_as_it_is();
      if (filing.repro) filing.finding.notes.push_back(text("internal error while shrinking: {}", error.what()));
      return filing;
    }
  }

 private:
  Filing shrink_and_file() {
    Target& target = suspect_.bench().target(failed_.verdict.status == Status::timeout);
    Shrinker shrinker(failed_.judge, failed_.verdict, target);
    if (!shrinker.isolate(wrong_operators())) shrinker.drop_nodes();
    if (shrinker.smallest().model.nodes.size() > 1) shrinker.isolate(shrinker.smallest().ops());
    if (std::optional<Filing> explained = find_explanation(shrinker)) return std::move(*explained);
    if (std::optional<Filing> unshrunk = find_unshrunk(cases_before_trust)) return std::move(*unshrunk);

    if (shrinker.drop_settings()) {
      if (std::optional<Filing> explained = find_explanation(shrinker)) return std::move(*explained);
    }
    const Trigger residue = residue_of(shrinker.smallest());
    const Strings residue_ops = shrinker.smallest().ops();
    // What a worker has run before misleads the shrinker too. A new worker is dear, so only a backend that has shown
    // this is asked first.
    const bool is_moody = find_unshrunk(earlier_case_need, 1) || find_unshrunk(not_repeated_need, 1);
    if (is_moody && !fails_afresh(failed_.judge, failed_.verdict)) return file_unrepeated();

    shrinker.finish();
    const Judge smallest(shrinker.smallest().to_case());
    const Trial trial = try_case(smallest, target);
    if (!fail_alike(trial.verdict, shrinker.failure())) return file_unshrunk();

    Finding fresh = draft(smallest.judged().ops, trial.verdict);
    state_trigger(fresh, shrinker, smallest, trial);
    fresh.id = finding_id(fresh, suspect_.identity());
    std::optional<Filing> kin = find([&](const Finding& finding) { return have_one_cause(finding, fresh); });
    if (!kin) {
      const Trial confirmed = suspect_.bench().try_afresh(smallest);
      return fail_alike(confirmed.verdict, trial.verdict) ? add(std::move(fresh), smallest, confirmed)
                                                          : file_unshrunk();
    }
    // The next case like this one is then explained without being shrunk.
    if (residue_ops == fresh.ops && !kin->finding.known) fresh.conditions.push_back(residue);
    absorb(kin->finding, fresh);
    ++kin->finding.shrunk;
    kin->has_changed = true;
    return std::move(*kin);
  }

  Filing file_unshrunk() { return fails_afresh(failed_.judge, failed_.verdict) ? file_as_it_is() : file_unrepeated(); }

  Filing file_unrepeated() {
    if (std::optional<Filing> same = find_unshrunk(earlier_case_need, 0)) return std::move(*same);
    Case paired = case_;
    paired.earlier = suspect_.bench().find_earlier_cases(failed_.judge, failed_.verdict, failed_.earlier);
    if (paired.earlier.empty()) return file_whole(not_repeated_need, "unknown: it did not fail again");
    return add(whole(earlier_case_need, earlier_case_need), Judge(std::move(paired)), {failed_.verdict});
  }

  bool fails_afresh(const Judge& judge, const Verdict& failure) const {
    return fail_alike(suspect_.bench().try_afresh(judge).verdict, failure);
  }

  Finding draft(Strings ops, const Verdict& verdict) const {
    return {.backend = suspect_.label(),
            .ops = std::move(ops),
            .status = verdict.status,
            .reason = verdict.reason,
            .detail = verdict.detail};
  }

  Finding whole(const std::string& need, const std::string& words) const {
    Finding finding = draft(case_.op.empty() ? case_.ops : Strings{case_.op}, failed_.verdict);
    finding.conditions = {{.needs = {need}}};
    finding.trigger = words;
    finding.id = finding_id(finding, suspect_.identity());
    return finding;
  }

  Filing file_whole(const std::string& need, const std::string& words) {
    Finding fresh = whole(need, words);
    std::optional<Filing> same = find([&](const Finding& finding) { return finding.id == fresh.id; });
    return same ? std::move(*same) : add(std::move(fresh), failed_.judge, {failed_.verdict});
  }

  Filing file_as_it_is() { return file_whole(whole_case_need, "as in " + describe_model(parse_model(case_.onnx))); }

  // Among this backend's findings, and then among its known failures that have had no case yet and still fail.
  std::optional<Filing> find(const std::function<bool(const Finding&)>& test) {
    for (const Finding& finding : findings_) {
      if (finding.backend == suspect_.label() && test(finding)) return Filing{finding};
    }
    for (Suspect::Known& known : suspect_.known()) {
      const bool is_listed = std::ranges::count(findings_, known.finding.id, &Finding::id) > 0;
      if (!is_listed && test(known.finding) && !suspect_.passes(known)) return add_known(known);
    }
    return std::nullopt;
  }

  // Those that are wrong on their own.
  Strings wrong_operators() const {
    Strings ops;
    for (const Finding& finding : findings_) {
      if (finding.backend == suspect_.label() && finding.ops.size() == 1 && finding.reason != "accepted-invalid") {
        ops.push_back(finding.ops[0]);
      }
    }
    return ops;
  }

  // A model with a wrong layer is wrong as a whole too, and cutting it down would take minutes to say so.
  std::optional<Filing> find_wrong_layer() {
    return find([&](const Finding& finding) {
      return !finding.known && finding.status == failed_.verdict.status && is_layer_of(finding.first_case, case_);
    });
  }

  std::optional<Filing> find_explanation(Shrinker& shrinker) {
    const Strings ops = shrinker.smallest().ops();
    const Verdict& failure = shrinker.failure();
    std::optional<shrink::Traits> traits;
    const auto is_cause = [&](const Finding& finding, const Trigger& trigger) {
      if (symptom_of(finding.status, finding.reason, trigger) != symptom_of(failure.status, failure.reason, trigger)) {
        return false;
      }
      if (!traits) traits = shrink::traits_of(shrinker.smallest());
      const bool is_dear = finding.status != Status::fail || traits->at(shrink::elements_trait) > most_cheap_elements;
      const bool is_trusted = is_dear && finding.cases >= cases_before_trust && !finding.known;
      return holds_for(trigger, *traits) &&
             (is_trusted || shrinker.still_fails(with_only(trigger, shrinker.smallest())));
    };
    return find([&](const Finding& finding) {
      return finding.ops == ops && std::ranges::any_of(finding.conditions, [&](const Trigger& trigger) {
               return is_cause(finding, trigger);
             });
    });
  }

  std::optional<Filing> find_unshrunk(const std::string& need, int64_t least_cases) {
    return find([&](const Finding& finding) {
      return finding.conditions.at(0).needs.contains(need) && finding.cases >= least_cases &&
             finding.status == failed_.verdict.status && finding.reason == failed_.verdict.reason &&
             std::ranges::includes(case_.ops, finding.ops);
    });
  }
  std::optional<Filing> find_unshrunk(int64_t least_cases) {
    for (const char* need : {earlier_case_need, not_repeated_need, whole_case_need}) {
      if (std::optional<Filing> found = find_unshrunk(need, least_cases)) return found;
    }
    return std::nullopt;
  }

  Filing add_known(Suspect::Known& known) {
    Finding finding = known.finding;
    const bool has_repro = !known.entry.failure.repro.empty();
    if (!has_repro || !reports::is_failure(suspect_.replay(known).verdict.status)) {
      return add(std::move(finding), failed_.judge, {failed_.verdict});
    }
    return add(std::move(finding), Judge(known.entry.repro()), suspect_.replay(known));
  }

  // A trial that is only a verdict has no outputs to show.
  Filing add(Finding finding, const Judge& judge, const Trial& trial) {
    Case repro = judge.with_stored_outputs();
    const Model model = parse_model(repro.onnx);
    finding.first_case = case_.id;
    finding.detail = trial.verdict.detail;
    finding.smallest = describe_model(model);
    finding.values = describe_values(model, repro.data.at(trial.set).inputs);
    finding.diagram = diagram_of(model);
    finding.differences = differences_of(judge, trial);
    for (Suspect& other : suspects_) {
      if (&other == &suspect_) continue;
      finding.elsewhere[other.label()] = verdict_words(try_case(judge, other.bench().target()).verdict);
    }
    store_as_sent(repro, judge);
    for (Case& earlier : repro.earlier) store_as_sent(earlier, Judge(earlier));
    return {std::move(finding), true, std::move(repro)};
  }

  void store_as_sent(Case& stored, const Judge& judge) {
    try {
      if (auto rewritten = deliver(judge, 0, suspect_.bench().target()).rewritten) stored.onnx = std::move(*rewritten);
    } catch (const Unsupported&) {  // NOLINT(bugprone-empty-catch): it was not sent at all.
    }
  }

  const FailedCase& failed_;
  const Case& case_;
  const std::vector<Finding>& findings_;
  std::span<Suspect> suspects_;
  Suspect& suspect_;
};

}  // namespace

Filing triage(const FailedCase& failed, const std::vector<Finding>& findings, std::span<Suspect> suspects) {
  // A backend that got custom layers as standard operators has failed on those, which can be shrunk.
  if (failed.judge.graph() != nullptr && !can_shrink(failed.judge)) {
    if (Delivery delivery = deliver(failed.judge, 0, suspects[failed.backend].bench().target(false));
        delivery.expanded) {
      Case sent = failed.judge.judged();
      sent.onnx = std::move(delivery.rewritten.value());
      const Judge judge(std::move(sent));
      return Inquiry({judge, failed.verdict, failed.backend, failed.earlier}, findings, suspects).run();
    }
  }
  return Inquiry(failed, findings, suspects).run();
}

}  // namespace assay
