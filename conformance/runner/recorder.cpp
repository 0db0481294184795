#include "conformance/runner/recorder.h"

#include <algorithm>

#include "conformance/case/features.h"
#include "conformance/findings/trigger.h"
#include "conformance/generators/generator.h"
#include "conformance/runner/resume.h"
#include "engine/base/version.h"
#include "engine/ops/catalog.h"

namespace assay {
namespace {

// How old the counts in the report of a killed run can be.
constexpr std::chrono::seconds saving_interval{10};

// Without paths, which differ from machine to machine.
std::string options_of(const BackendSpec& spec) {
  Strings options;
  for (const auto& [key, value] : spec.options) {
    options.push_back(text("{}={}", key, std::filesystem::path(value).filename().string()));
  }
  if (spec.opset) options.push_back(text("opset={}", *spec.opset));
  if (!spec.precision.empty()) options.push_back("precision=" + spec.precision);
  return join(options, ",");
}

reports::BackendReport describe(const Target& target) {
  Description description = target.info.description;
  description["name"] = target.info.name;
  description["spec"] = target.spec.typed;
  description["options"] = options_of(target.spec);
  return {.label = target.spec.label, .description = description};
}

void list_possible_features(reports::Report& report, const reports::Result& result) {
  if (result.features.empty() || report.possible_features.contains(result.op)) return;
  const Generator* generator = find_generator(result.op);
  const auto op = std::ranges::find(catalog(), result.op, &Operator::name);
  if (generator == nullptr || op == catalog().end()) return;
  report.possible_features[result.op] = possible_features(op->schema(), generator->dtypes);
}

}  // namespace

Recorder::Recorder(const std::filesystem::path& out, reports::Report heading, const Runner& runner,
                   const KnownEntries& known, const Resumption* resumption)
    : folder_(out), report_(std::move(heading)) {
  report_.assay_version = assay_version();
  report_.complete = false;
  for (const Target& target : runner.targets()) {
    std::string identity = text("{},{}", target.info.name, options_of(target.spec));
    while (std::ranges::count(suspects_, identity, &Suspect::identity) != 0) identity += '\'';
    Bench bench(
        [&runner, index = suspects_.size()](bool is_hurried) { return runner.open_another(index, is_hurried); });
    suspects_.emplace_back(report_.backends.emplace_back(describe(target)), identity, std::move(bench), known);
  }
  const std::optional<reports::Report> earlier = folder_.earlier_report();
  if (resumption != nullptr && earlier && !earlier->backends.empty()) {
    resume(*earlier, *resumption);
  } else {
    folder_.start_afresh(earlier);
  }
  save_progress();
}

void Recorder::resume(const reports::Report& earlier, const Resumption& resumption) {
  const int64_t kept = resume_run(report_, earlier, folder_.results_path(), resumption.plan, [&](const auto& result) {
    count(result);
    resumption.see_earlier(result);
  });
  // A power cut may have cost the results more than the report.
  std::erase_if(report_.findings, [](const reports::Finding& finding) { return finding.cases == 0; });
  for (const reports::Finding& finding : report_.findings) {
    Suspect& suspect = *std::ranges::find(suspects_, finding.backend, &Suspect::label);
    const bool is_known = std::ranges::any_of(suspect.known(), [&](Suspect::Known& known) {
      return known.finding.id == finding.id && (finding.known || !suspect.passes(known));
    });
    if (is_known == finding.known) continue;
    throw BadInput(text("--resume: {} is {} a known failure; give the same --known as before", finding.id,
                        is_known ? "now" : "no longer"));
  }
  folder_.continue_after(kept);
}

void Recorder::record(Checked checked) {
  std::vector<reports::Finding> changed;
  for (size_t i = 0; i < checked.results.size(); ++i) {
    reports::Result& result = checked.results[i];
    if (!reports::is_failure(result.verdict.status)) continue;
    Filing filing = triage({*checked.judge, result.verdict, i, checked.earlier}, report_.findings, suspects_);
    result.finding = filing.finding.id;
    result.known = filing.finding.known;
    if (filing.repro) filing.finding.repro = folder_.save_repro(filing.finding.id, *filing.repro);
    if (filing.has_changed) changed.push_back(std::move(filing.finding));
  }
  folder_.append(checked.results);

  for (const reports::Finding& finding : changed) {
    reports::Finding* listed = report_.finding(finding.id);
    (listed != nullptr ? *listed : report_.findings.emplace_back()) = finding;
  }
  for (const reports::Result& result : checked.results) count(result);
  // A resumed run takes its findings from the report, and the next run learns from it which repros to remove.
  if (add_mended_files(checked) || !changed.empty() || std::chrono::steady_clock::now() > saved_at_ + saving_interval) {
    save_progress();
  }
}

void Recorder::count(const reports::Result& result) {
  report_.add(result);
  list_possible_features(report_, result);
  ops_met_.insert(result.ops.begin(), result.ops.end());
}

void Recorder::find_mended() {
  const auto is_met = [&](const std::string& op) { return ops_met_.contains(op); };
  for (Suspect& suspect : suspects_) {
    for (Suspect::Known& known : suspect.known()) {
      if (known.can_be_mended && std::ranges::all_of(known.finding.ops, is_met) && suspect.passes(known)) {
        add_mended(suspect, known);
      }
    }
  }
}

// Someone else's file is not embedded, so its entry is mended when the file itself passes.
bool Recorder::add_mended_files(const Checked& checked) {
  bool is_news = false;
  for (size_t i = 0; i < suspects_.size() && checked.content; ++i) {
    if (!shrink::is_right(checked.results[i].verdict)) continue;
    for (const Suspect::Known& known : suspects_[i].known()) {
      if (known.can_be_mended && known.finding.conditions[0].needs.contains(content_need(*checked.content))) {
        is_news = add_mended(suspects_[i], known) || is_news;
      }
    }
  }
  return is_news;
}

bool Recorder::add_mended(const Suspect& suspect, const Suspect::Known& known) {
  const auto is_same = [&](const reports::Mended& listed) {
    return listed.id == known.entry.failure.id && listed.backend == suspect.label() && listed.file == known.entry.file;
  };
  if (std::ranges::any_of(report_.mended, is_same)) return false;
  report_.mended.push_back({known.entry.failure.id, suspect.label(), known.entry.file});
  return true;
}

void Recorder::save_progress() {
  folder_.save_progress(report_);
  saved_at_ = std::chrono::steady_clock::now();
}

void Recorder::finish(bool is_complete) {
  report_.complete = is_complete;
  folder_.write(report_);
}

}  // namespace assay
