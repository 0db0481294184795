#include "conformance/runner/unexamined.h"

#include <algorithm>

#include "conformance/case/description.h"
#include "conformance/case/random.h"
#include "conformance/triage/bounds.h"
#include "conformance/triage/illustration.h"
#include "reports/folding.h"
#include "reports/ranking.h"
#include "reports/wording.h"

namespace assay {

reports::Finding draft_unexamined(const reports::Result& result, reports::Severity severity, bool is_postponed,
                                  const BackendTriage& backend_triage) {
  const bool is_invalid = result.suite == reports::invalid_suite;
  reports::Finding finding{.backend = result.backend,
                           .ops = is_invalid && !result.op.empty() ? Strings{result.op} : result.ops,
                           .status = result.verdict.status,
                           .reason = result.verdict.reason,
                           .detail = result.verdict.detail,
                           .first_case = result.case_id,
                           .first_suite = result.suite,
                           .first_path = result.path,
                           .trigger = "unknown: the run ended before it could be shrunk",
                           .bounds = reports::Bounds{},
                           .severity = severity,
                           .has_edge_inputs = severity == reports::Severity::edge};
  if (is_postponed && finding.ops.size() > 1) finding.ops.clear();

  std::set<Trait>& needs = finding.conditions.emplace_back().needs;
  if (is_invalid) {
    const Trait rule{.kind = Trait::Kind::broken_rule, .value = result.variant};
    needs.insert(rule);
    finding.trigger = trait_words(rule, false);
  }
  if (is_postponed || !is_invalid) {
    // The name keeps apart what must not share a finding: severities, and refusals with different messages.
    const std::string kind =
        text("{}-{:x}", name_of(severity),
             mix(0, reports::fold_key({.ops = finding.ops, .detail = finding.detail, .severity = severity})));
    needs.insert({.kind = Trait::Kind::unshrunk,
                  .name = kind,
                  .value = std::string(is_postponed ? reports::postponed_mark : "")});
  }
  if (is_postponed)
    finding.notes.emplace_back("its cases may have several causes; the same command with --resume examines them");
  finding.id = backend_triage.id_for(finding);
  return finding;
}

Case describe_unexamined(reports::Finding& finding, const ExpectedCase& expected_case, const Trial& trial) {
  Case repro = expected_case.with_stored_outputs();
  finding.smallest = describe_model(*repro.model);
  finding.values = describe_values(*repro.model, repro.data.at(trial.set).inputs);
  finding.diagram = diagram_of(*repro.model);
  try {
    finding.differences = differences_of(expected_case, trial);
  } catch (const Error& error) {
    finding.notes.push_back(text("it could not be described in full: {}", error.what()));
  }
  // A rewritten model holds only for the shapes of one data set.
  if (const std::optional<Model>& sent = trial.sent_model.rewritten) {
    const auto is_taken = [&](const DataSet& set) {
      return std::ranges::equal(sent->inputs, set.inputs, [](const Model::Value& input, const Tensor& value) {
        return input.type.admits(value.type());
      });
    };
    if (std::ranges::all_of(repro.data, is_taken)) repro.model = *sent;
  }
  return repro;
}

void record_unexamined(reports::Finding& finding, const ExpectedCase& expected_case, const Trial& trial) {
  constexpr size_t most_recorded_cases = 2000;
  reports::Bounds& bounds = finding.bounds ? *finding.bounds : finding.bounds.emplace();
  if (bounds.cases.size() < most_recorded_cases) bounds.cases.insert(case_hash(expected_case.source()));
  // Measuring the error would cost as much as the case did.
  if (trial.verdict.status == reports::Status::fail) bounds.worst_error = shrink::nan_error;
}

}  // namespace assay
