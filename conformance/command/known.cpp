#include "conformance/command/known.h"

#include <algorithm>

#include "conformance/case/case_folder.h"
#include "conformance/command/terminal.h"
#include "conformance/runner/names.h"
#include "conformance/triage/known_file.h"
#include "conformance/triage/race.h"
#include "engine/base/file.h"
#include "reports/folding.h"
#include "reports/json.h"

namespace assay {
namespace {

using reports::Finding;
using reports::KnownFailure;
using reports::Report;

const Description& description_of(const Report& report, const std::string& label) {
  const reports::BackendReport* backend = report.find_backend(label);
  if (backend == nullptr || !backend->description.contains("name")) {
    throw BadInput(text("the report does not describe its backend '{}'", label));
  }
  return backend->description;
}

Strings chosen_scope(const Strings& any) {
  const Strings all(reports::scope_keys.begin(), reports::scope_keys.end());
  Strings keys = all;
  for (const std::string& typed : any) std::erase(keys, all[find_name("scope", typed, all)]);
  return keys;
}

// Each rule or refusal of a finding gets an entry of its own, so that the file covers only those that were seen.
std::vector<Finding> chosen_findings(const Report& report, const Strings& typed) {
  const std::vector<Finding> all = unfold(report.findings);
  Strings ids;
  for (const Finding& finding : all) ids.push_back(finding.id);
  std::vector<Finding> chosen = typed.empty() ? all : std::vector<Finding>();
  for (const std::string& id : typed) {
    const Finding& member = all[find_name("finding", id, ids, "assay report show")];
    const Finding* listed = report.finding(member.id);
    std::ranges::copy(members_of(listed != nullptr ? *listed : member), std::back_inserter(chosen));
  }
  std::erase_if(chosen, [](const Finding& finding) { return finding.known; });
  return chosen;
}

KnownFailure entry_for(const Finding& finding, const Description& backend, const KnownOptions& options) {
  if (finding.conditions.empty()) throw BadInput(text("the report has no conditions for {}", finding.id));
  if (options.because.find_first_not_of(" \t\r\n") == std::string::npos) {
    throw BadInput(text("say why {} is accepted, with --because TEXT", finding.id));
  }
  const reports::Trigger& trigger = finding.conditions[0];
  KnownFailure entry{.id = finding.id,
                     .because = options.because,
                     .backend = backend.at("name"),
                     .options = backend.contains("options") ? backend.at("options") : "",
                     .ops = finding.ops,
                     .status = finding.status,
                     .reason = finding.reason,
                     .smallest = finding.smallest,
                     .trigger = finding.trigger,
                     .conditions = finding.conditions,
                     .bounds = finding.bounds,
                     .is_flaky = trigger.has_need(reports::Trait::Kind::not_repeated) || is_of_race(trigger)};
  std::erase_if(entry.conditions, [](const reports::Trigger& condition) { return condition.is_shortcut; });
  for (const std::string& key : chosen_scope(options.any)) {
    if (backend.contains(key) && !backend.at(key).empty()) entry.scope[key] = {backend.at(key)};
  }
  if (!trigger.has_need(reports::Trait::Kind::content) && !finding.repro.empty())
    entry.repro = embed(load_case(options.from / finding.repro / "model.onnx"));
  return entry;
}

}  // namespace

ExitStatus known_command(const KnownOptions& options) {
  const std::filesystem::path path = options.from / "report.json";
  const Report report = reports::parse_report(read_file(path), path.string());
  std::vector<KnownFailure> entries;
  if (std::filesystem::exists(options.file)) {
    for (KnownEntry& entry : load_known_file(options.file)) entries.push_back(std::move(entry.failure));
  }
  const auto is_for = [&](const std::string& id, const std::string& label) {
    return [&](const KnownFailure& entry) { return entry.id == id && entry.applies_to(description_of(report, label)); };
  };

  Strings changes;
  for (const reports::Fixed& fixed : report.fixed) {
    if (std::erase_if(entries, is_for(fixed.id, fixed.backend)) > 0) changes.push_back("removed " + fixed.id);
  }
  // Whoever drops a mended entry need not accept the run's new findings with that.
  const bool only_removes = !changes.empty() && options.because.empty() && options.findings.empty();
  for (const Finding& finding : chosen_findings(report, options.findings)) {
    if (std::ranges::any_of(entries, is_for(finding.id, finding.backend))) continue;
    if (only_removes) {
      changes.push_back(text("did not add {}; --because TEXT accepts it", finding.id));
      continue;
    }
    entries.push_back(entry_for(finding, description_of(report, finding.backend), options));
    changes.push_back(
        text("added {}: {} on {}, {}", finding.id, join(finding.ops, "+"), finding.backend, finding.trigger));
  }
  if (!changes.empty() || !std::filesystem::exists(options.file)) {
    try {
      // The file may be a link to one that several projects share.
      write_file(std::filesystem::weakly_canonical(options.file), to_json(entries));
    } catch (const std::system_error& error) {
      throw BadInput(error.what());
    }
  }
  for (const std::string& change : changes) say(change);
  say(text("{} lists {} known failure{}", options.file.string(), entries.size(), entries.size() == 1 ? "" : "s"));
  return ExitStatus::clean;
}

}  // namespace assay
