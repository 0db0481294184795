#include "conformance/runner/recorder.h"

#include <algorithm>

#include "conformance/case/features.h"
#include "conformance/generators/generator.h"
#include "engine/base/version.h"
#include "engine/ops/catalog.h"

namespace assay {
namespace {

// Without paths, which differ from machine to machine.
std::string options_of(const BackendSpec& spec) {
  Strings options;
  for (const auto& [key, value] : spec.options) {
    options.push_back(text("{}={}", key, std::filesystem::path(value).filename().string()));
  }
  return join(options, ",");
}

Triage triage_for(const Runner& runner) {
  std::vector<Triage::Subject> subjects;
  for (const Target& target : runner.targets()) {
    std::string identity = text("{},{}", target.info.name, options_of(target.spec));
    while (std::ranges::count(subjects, identity, &Triage::Subject::identity) != 0) identity += '\'';
    Bench bench([&runner, index = subjects.size()](bool is_hurried) { return runner.open_another(index, is_hurried); });
    subjects.push_back({target.spec.label, identity, std::move(bench)});
  }
  return Triage(std::move(subjects));
}

void list_possible_features(reports::Report& report, const reports::Result& result) {
  if (result.features.empty() || report.possible_features.contains(result.op)) return;
  const Generator* generator = find_generator(result.op);
  const auto op = std::ranges::find(catalog(), result.op, &Operator::name);
  if (generator == nullptr || op == catalog().end()) return;
  report.possible_features[result.op] = possible_features(op->schema(), generator->dtypes);
}

}  // namespace

Recorder::Recorder(const std::filesystem::path& out, reports::Report heading, const Runner& runner)
    : folder_(out), report_(std::move(heading)), triage_(triage_for(runner)) {
  report_.assay_version = assay_version();
  report_.complete = false;
  for (const Target& target : runner.targets()) {
    Description description = target.info.description;
    description["name"] = target.info.name;
    description["spec"] = target.spec.typed;
    description["options"] = options_of(target.spec);
    report_.backends.push_back({.label = target.spec.label, .description = description});
  }
  folder_.write(report_);
}

void Recorder::record(Checked checked) {
  for (size_t i = 0; i < checked.results.size(); ++i) {
    if (reports::is_failure(checked.results[i].verdict.status)) file_failure(checked.results[i], checked, i);
  }
  for (const reports::Result& result : checked.results) {
    folder_.append(result);
    report_.add(result);
  }
  list_possible_features(report_, checked.results.front());
}

void Recorder::file_failure(reports::Result& result, const Checked& checked, size_t backend) {
  const Filing filing = triage_.file({*checked.judge, result.verdict, backend, checked.earlier}, report_.findings);
  reports::Finding& finding = report_.findings[filing.finding];
  if (filing.repro) {
    finding.repro = folder_.save_repro(finding.id, *filing.repro);
    // The next run in this folder learns from the report which repros are its to remove.
    folder_.write(report_);
  }
  result.finding = finding.id;
  result.known = finding.known;
}

void Recorder::finish(bool is_complete) {
  report_.complete = is_complete;
  folder_.write(report_);
}

}  // namespace assay
