#include "conformance/audit/study.h"

#include <algorithm>

#include "backends/worker/builtin.h"
#include "conformance/audit/planted.h"
#include "conformance/execute/trial.h"
#include "conformance/runner/check.h"

namespace assay::audit {
namespace {

int64_t most_elements(const ExpectedCase& expected_case) {
  int64_t most = 0;
  for (const Tensor& input : expected_case.source().data[0].inputs) most = std::max(most, input.size());
  const Graph* graph = expected_case.graph();
  for (const LayerId id : graph != nullptr ? graph->layers() : std::vector<LayerId>()) {
    for (size_t i = 0; i < graph->layer(id).output_count(); ++i) most = std::max(most, graph->type({id, i}).size());
  }
  return most;
}

bool fails_only_with_the_fault(const ExpectedCase& repro, const Fault& fault) {
  Target planted = open_planted_target(fault);
  const BackendSpec spec = BackendSpec::parse("reference");
  Target reference(spec, open_runtime(spec));
  return reports::is_failure(try_case(repro, planted).verdict.status) &&
         try_case(repro, reference).verdict.status == reports::Status::pass;
}

}  // namespace

Study study_fault(const Fault& fault, const Selection& selection) {
  std::map<std::string, Case> repros;
  const auto keep = [&](const reports::Finding& finding, const Case& repro) { repros[finding.id] = repro; };
  const reports::Report report =
      check({.selection = selection, .known = {.builtin = false}}, {planted_source(fault)}, {.repro = keep});

  Study study;
  for (const reports::Finding& finding : report.findings) {
    const ExpectedCase repro(repros.at(finding.id));
    study.findings.push_back(text("{} {}: {}", name_of(finding.status), finding.reason, finding.trigger));
    study.nodes = std::max(study.nodes, std::ssize(repro.source().model->nodes));
    study.elements = std::max(study.elements, most_elements(repro));
    study.replays = study.replays && fails_only_with_the_fault(repro, fault);
  }
  return study;
}

}  // namespace assay::audit
