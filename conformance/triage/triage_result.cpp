#include "conformance/triage/triage_result.h"

#include <algorithm>

#include "backends/worker/remote_runtime.h"
#include "conformance/case/description.h"
#include "conformance/triage/illustration.h"
#include "conformance/triage/signatures.h"
#include "engine/graph/opsets.h"
#include "reports/cause.h"
#include "reports/wording.h"

namespace assay {
namespace {

using reports::Finding;
using reports::Status;
using reports::Verdict;

std::string verdict_words(const Verdict& verdict) {
  const bool has_name = verdict.status == Status::fail || verdict.status == Status::convention;
  return std::string(name_of(verdict.status)) + (has_name ? text(" ({})", verdict.reason) : "");
}

// A model that was rewritten for the shapes of the first data set may not take the others.
void store_as_sent(Case& stored, const ExpectedCase& expected_case, const Target& target) {
  try {
    std::optional<Model> rewritten = model_to_send(expected_case, 0, target).rewritten;
    const auto is_taken = [&](const DataSet& set) {
      return std::ranges::equal(rewritten->inputs, set.inputs, [](const Model::Value& input, const Tensor& value) {
        return input.type.admits(value.type());
      });
    };
    if (rewritten && std::ranges::all_of(stored.data, is_taken)) stored.model = std::move(*rewritten);
  } catch (const Unsupported&) {  // NOLINT(bugprone-empty-catch): it was not sent at all.
  }
}

}  // namespace

const Finding* ResultMaker::find(const std::function<bool(const Finding&)>& test) const {
  const auto found = std::ranges::find_if(findings_, [&](const Finding& finding) {
    return finding.backend == backend_triage_.label() && !finding.known && test(finding);
  });
  return found == findings_.end() ? nullptr : &*found;
}

Finding ResultMaker::draft(Strings ops, const Verdict& verdict) const {
  return {.backend = backend_triage_.label(),
          .ops = std::move(ops),
          .status = verdict.status,
          .reason = verdict.reason,
          .detail = verdict.detail};
}

Finding ResultMaker::whole(const Trait& need) const {
  const Case& source = failed_.expected_case.source();
  Finding finding = draft(source.op.empty() ? source.ops() : Strings{source.op}, failed_.trial.verdict);
  finding.conditions = {{.needs = {need}}};
  finding.trigger = trait_words(need, false);
  finding.id = backend_triage_.id_for(finding);
  return finding;
}

TriageResult ResultMaker::add(Finding finding, const ExpectedCase& expected_case, const Trial& trial) const {
  Case repro = expected_case.with_stored_outputs();
  finding.first_case = failed_.expected_case.source().id;
  finding.first_suite = failed_.expected_case.source().suite;
  finding.first_path = failed_.path;
  finding.detail = trial.verdict.detail;
  // The failure is certain by now, so a description that cannot be completed must not cost it.
  try {
    describe_repro(finding, repro, expected_case, trial);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    finding.notes.push_back(text("it could not be described in full: {}", error.what()));
  }
  return {std::move(finding), true, std::move(repro)};
}

void ResultMaker::describe_repro(Finding& finding, Case& repro, const ExpectedCase& expected_case,
                                 const Trial& trial) const {
  const Model model = *repro.model;
  finding.smallest = describe_model(model);
  finding.values = describe_values(model, repro.data.at(trial.set).inputs);
  finding.diagram = diagram_of(model);
  finding.family = family_of(model);
  finding.signatures = signatures_of(finding, expected_case, trial);
  // A reader takes an operator in today's sense, in which the expected values may look wrong.
  if (const auto opset = model.opsets.find(onnx_domain); opset != model.opsets.end() && opset->second < canonical_opset)
    finding.notes.push_back(text("the repro is at opset {}", opset->second));
  store_as_sent(repro, expected_case, backend_triage_.workers().target());
  for (Case& earlier : repro.earlier) store_as_sent(earlier, ExpectedCase(earlier), backend_triage_.workers().target());
  for (BackendTriage& other : backend_triages_) {
    if (&other == &backend_triage_) continue;
    finding.elsewhere[other.label()] = verdict_words(try_case(expected_case, other.workers().target()).verdict);
  }
  finding.differences = differences_of(expected_case, trial);
}

TriageResult ResultMaker::add_or_join(Finding fresh) const {
  const Finding* same = find([&](const Finding& finding) { return finding.id == fresh.id; });
  if (same == nullptr) return add(std::move(fresh), failed_.expected_case, failed_.trial);
  return joined(*same, [&](Finding& finding) { absorb(finding, fresh); });
}

TriageResult ResultMaker::under_known(BackendTriage::Known& known) const {
  const auto listed = std::ranges::find(findings_, known.finding.id, &Finding::id);
  if (listed != findings_.end()) return {*listed};
  if (known.entry.failure.repro.empty() || !reports::is_failure(backend_triage_.replay(known).verdict.status)) {
    return add(known.finding, failed_.expected_case, failed_.trial);
  }
  return add(known.finding, ExpectedCase(known.entry.repro()), backend_triage_.replay(known));
}

TriageResult joined(const Finding& finding, const std::function<void(Finding&)>& change) {
  TriageResult triaged{finding};
  change(triaged.finding);
  triaged.has_changed = triaged.finding.bounds != finding.bounds || triaged.finding.conditions != finding.conditions ||
                        triaged.finding.shrunk != finding.shrunk;
  return triaged;
}

}  // namespace assay
