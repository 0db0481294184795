#include "conformance/runner/recorder.h"

#include <algorithm>

#include "conformance/case/description.h"
#include "conformance/case/random.h"
#include "engine/base/version.h"
#include "engine/model/onnx.h"

namespace assay {
namespace {

std::string identity_of(const Target& target) {
  std::string identity = target.info.name;
  for (const auto& [key, value] : target.spec.options) {
    identity += text(",{}={}", key, std::filesystem::path(value).filename().string());
  }
  return identity;
}

std::string finding_id(const Strings& ops, const reports::Verdict& verdict, std::string_view backend) {
  const uint64_t hash = mix(mix(mix(mix(0, join(ops)), name_of(verdict.status)), verdict.reason), backend);
  std::string stem = ops.size() == 1 ? lower_case(ops[0]).substr(0, 40) : "graph";
  // It names a folder, and a model may call its operators anything.
  std::ranges::replace_if(stem, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return text("{}-{:06x}", stem, hash >> 40);
}

}  // namespace

Recorder::Recorder(const std::filesystem::path& out, reports::Report heading, const std::vector<Target>& targets)
    : folder_(out), report_(std::move(heading)) {
  report_.assay_version = assay_version();
  report_.complete = false;
  for (const Target& target : targets) {
    Description description = target.info.description;
    description["name"] = target.info.name;
    description["spec"] = target.spec.typed;
    report_.backends.push_back({.label = target.spec.label, .description = description});
    std::string identity = identity_of(target);
    while (std::ranges::count(identities_, identity) != 0) identity += '\'';
    identities_.push_back(identity);
  }
  folder_.write(report_);
}

void Recorder::record(Checked checked) {
  for (size_t i = 0; i < checked.results.size(); ++i) {
    reports::Result& result = checked.results[i];
    if (reports::is_failure(result.verdict.status)) file_failure(result, *checked.judge, checked.deliveries[i], i);
    folder_.append(result);
    report_.add(result);
  }
}

void Recorder::file_failure(reports::Result& result, const Judge& judge, const Delivery& delivery, size_t backend) {
  const Strings ops = result.suite == "layer" ? Strings{result.op} : result.ops;
  result.finding = finding_id(ops, result.verdict, identities_[backend]);
  if (report_.finding(result.finding) != nullptr) return;

  Case repro = judge.with_stored_outputs();
  if (delivery.rewritten) repro.onnx = *delivery.rewritten;
  report_.findings.push_back({.id = result.finding,
                              .backend = result.backend,
                              .ops = ops,
                              .status = result.verdict.status,
                              .reason = result.verdict.reason,
                              .detail = result.verdict.detail,
                              .first_case = result.case_id,
                              .trigger = describe_model(parse_model(repro.onnx)),
                              .repro = folder_.save_repro(result.finding, repro)});
  // The next run in this folder learns from the report which repros are its to remove.
  folder_.write(report_);
}

void Recorder::finish(bool is_complete) {
  report_.complete = is_complete;
  folder_.write(report_);
}

}  // namespace assay
