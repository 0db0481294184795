#include "conformance/command/summary.h"

#include <algorithm>

#include "conformance/command/terminal.h"
#include "engine/base/text.h"
#include "reports/outcome.h"
#include "reports/wording.h"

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

void say_findings(const Report& report, const std::filesystem::path& out) {
  const std::vector<const Finding*> findings = by_urgency(report);
  for (size_t i = 0; i < std::min(findings.size(), most_findings_shown); ++i) {
    const Finding& finding = *findings[i];
    say("\n" + describe(report, finding, out.string(), finding.known ? 1 : SIZE_MAX));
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

ExitStatus conclude(const Report& report) {
  if (!report.complete) {
    note("interrupted; the report is partial, and --resume completes it");
    return ExitStatus::incomplete;
  }
  for (const BackendReport& backend : report.backends) {
    if (passed_nothing(backend)) note(text("{} passed no valid case; results.jsonl has the reasons", backend.label));
  }
  return outcome_of(report).failed ? ExitStatus::failed : ExitStatus::clean;
}

}  // namespace assay
