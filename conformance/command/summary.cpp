#include "conformance/command/summary.h"

#include <algorithm>

#include "conformance/command/terminal.h"
#include "engine/base/text.h"

namespace assay {
namespace {

using reports::BackendReport;
using reports::Counts;
using reports::Finding;
using reports::Report;
using reports::Status;

constexpr size_t most_findings_shown = 30;

std::string cell(const Counts& counts) {
  const std::string passed = text("{}/{}", counts[Status::pass], counts.total());
  return counts.failures() == 0 ? passed : text("{} FAIL {}", counts.failures(), passed);
}

void say_operators(const Report& report) {
  std::vector<Row> rows{{"passed/cases"}};
  for (const BackendReport& backend : report.backends) rows[0].push_back(backend.label);
  const auto add_row = [&](const std::string& label, const auto& counts_in) {
    Row& row = rows.emplace_back(Row{label});
    for (const BackendReport& backend : report.backends) row.push_back(cell(counts_in(backend)));
  };

  // Every backend has had the same cases.
  const BackendReport& first = report.backends.front();
  for (const auto& [op, support] : first.support) {
    const std::map<std::string, Counts> variants = support.by_value("variant");
    int64_t in_variants = 0;
    for (const auto& variant : variants) in_variants += variant.second.total();
    if (in_variants < support.counts.total()) {
      add_row(op, [&](const BackendReport& backend) { return backend.support.at(op).counts; });
      continue;
    }
    for (const auto& variant : variants) {
      add_row(op + " " + variant.first, [&](const BackendReport& backend) {
        return backend.support.at(op).by_feature.at("variant=" + variant.first);
      });
    }
  }
  for (const auto& suite : first.by_suite) {
    add_row(text("all {} cases", suite.first),
            [&](const BackendReport& backend) { return backend.by_suite.at(suite.first); });
  }
  say_table(rows, "lr");
}

void say_field(std::string_view name, std::string_view value) {
  if (value.empty()) return;
  std::string indented;
  for (const char letter : value) indented += letter == '\n' ? "\n             " : std::string(1, letter);
  say(text("  {:<10} {}", name, indented));
}

void say_finding(const Finding& finding, const BackendReport& backend, const std::filesystem::path& out) {
  std::string status(name_of(finding.status));
  std::ranges::transform(status, status.begin(), [](unsigned char letter) { return std::toupper(letter); });
  const std::string what = finding.status == Status::fail ? finding.reason : "in " + finding.reason;
  const auto version = backend.description.find("version");
  say();
  say(text("{}  {} on {}{}: {}    {} case{}, first {}", finding.known ? "KNOWN" : status, join(finding.ops, "+"),
           finding.backend, version == backend.description.end() ? "" : " " + version->second, what, finding.cases,
           finding.cases == 1 ? "" : "s", finding.first_case));
  if (finding.known) {
    say_field("because", finding.known_reason);
    return;
  }
  std::vector<std::string> elsewhere;
  for (const auto& [label, verdict] : finding.elsewhere) elsewhere.push_back(text("{} {}", label, verdict));
  say_field("smallest", finding.smallest);
  say_field("values", finding.values);
  say_field("detail", finding.detail);
  say_field("trigger", finding.trigger);
  say_field("passes if", join(finding.passes_if, ", or "));
  say_field("note", join(finding.notes, "\n"));
  say_field("elsewhere", join(elsewhere));
  say_field("replay", text("assay check {} --backend {}", shell_word((out / finding.repro).string()),
                           shell_word(backend.description.at("spec"))));
}

void say_totals(const Report& report) {
  std::vector<Row> rows{{"backend"}};
  for (const Status status : reports::all_statuses) rows[0].emplace_back(name_of(status));
  for (const BackendReport& backend : report.backends) {
    Row& row = rows.emplace_back(Row{backend.label});
    for (const Status status : reports::all_statuses) row.push_back(std::to_string(backend.summary[status]));
  }
  say_table(rows, "lr");
}

}  // namespace

void say_summary(const Report& report, const std::filesystem::path& out) {
  say_operators(report);
  std::vector<Finding> findings = report.findings;
  std::ranges::stable_sort(findings, {}, &Finding::known);
  for (size_t i = 0; i < std::min(findings.size(), most_findings_shown); ++i) {
    const Finding& finding = findings[i];
    say_finding(finding, *std::ranges::find(report.backends, finding.backend, &BackendReport::label), out);
  }
  if (report.findings.size() > most_findings_shown) {
    say(text("\nThe report has {} more findings.", report.findings.size() - most_findings_shown));
  }
  for (const reports::Mended& entry : report.mended) {
    say(text("\nMENDED  {} now passes on {}: remove it from {}", entry.id, entry.backend, entry.file));
  }
  say();
  say_totals(report);
}

}  // namespace assay
