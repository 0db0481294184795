#include "conformance/command/summary.h"

#include <algorithm>
#include <sstream>

#include "conformance/command/terminal.h"
#include "conformance/runner/output_folder.h"
#include "engine/base/text.h"
#include "reports/cause.h"
#include "reports/folding.h"
#include "reports/ranking.h"
#include "reports/wording.h"

namespace assay {
namespace {

using reports::BackendReport;
using reports::Counts;
using reports::Finding;
using reports::Report;
using reports::Status;

constexpr size_t longest_operator_list = 70;
constexpr size_t most_refusals_shown = 8;
constexpr size_t longest_refusal_shown = 150;

std::string cell(const Counts& counts) {
  const std::string passed = text("{}/{}", counts[Status::pass], counts.total());
  return counts.failures() == 0 ? passed : text("{} FAIL {}", counts.failures(), passed);
}

// The commonest of each kind comes before any kind's second, so that a rare IndexError shows among missing operators.
std::vector<reports::RefusalCount> commonest_refusals(std::vector<reports::RefusalCount> refusals) {
  std::ranges::stable_sort(refusals, std::greater{}, &reports::RefusalCount::cases);
  std::set<std::string> kinds;
  std::vector<reports::RefusalCount> firsts;
  std::vector<reports::RefusalCount> others;
  for (reports::RefusalCount& refusal : refusals) {
    if (refusal.reason == reports::further_reasons) continue;
    (kinds.insert(refusal.kind).second ? firsts : others).push_back(std::move(refusal));
  }
  std::ranges::move(others, std::back_inserter(firsts));
  firsts.resize(std::min(firsts.size(), most_refusals_shown));
  std::ranges::stable_sort(firsts, std::greater{}, &reports::RefusalCount::cases);
  return firsts;
}

void say_refusals(const BackendReport& backend) {
  if (backend.refusals.empty()) return;
  std::vector<Row> rows{{"  cases", "first", "message"}};
  for (const reports::RefusalCount& refusal : commonest_refusals(backend.refusals)) {
    rows.push_back(
        {std::to_string(refusal.cases), refusal.first_case, reports::one_line(refusal.reason, longest_refusal_shown)});
  }
  say(text("\nThe commonest refusals of {}:", reports::one_line(backend.label)));
  say_table(rows, "rl");
}

// "native16: it computes and sums in ...", and under that "f16: Conv, MatMul".
void say_arithmetic(const BackendReport& backend) {
  std::map<reports::Grade, std::map<std::string, Strings>> ops;
  for (const auto& [op, support] : backend.support) {
    for (const auto& [type, grade] : support.looser_types) ops[grade][type].push_back(op);
  }
  if (ops.empty()) return;
  say(text("\nThe arithmetic of {} is right, but in places looser than standard. --strict fails these:",
           reports::one_line(backend.label)));
  for (const auto& [grade, by_type] : ops) {
    say(text("  {}: it {}", name_of(grade), describe(grade)));
    for (const auto& [type, names] : by_type) say(reports::one_line(text("    {}: {}", type, join(names))));
  }
}

// A backtrace would push the other findings off the screen.
Finding with_short_detail(Finding finding) {
  constexpr std::ptrdiff_t kept_at_each_end = 6;
  Strings lines;
  std::istringstream detail(finding.detail);
  for (std::string line; std::getline(detail, line);) lines.push_back(line);
  const std::ptrdiff_t left_out = std::ssize(lines) - 2 * kept_at_each_end;
  if (left_out < kept_at_each_end) return finding;
  const auto gap = lines.erase(lines.begin() + kept_at_each_end, lines.end() - kept_at_each_end);
  lines.insert(gap, text("... {} more lines, which the report has ...", left_out));
  finding.detail = join(lines, "\n");
  return finding;
}

// "Conv (2), Pad, Conv+Relu, ...", in the order of the findings.
std::string operators_of(const std::vector<const Finding*>& findings) {
  Strings order;
  std::map<std::string, int64_t> counts;
  for (const Finding* finding : findings) {
    const Strings names = !is_list(*finding) && !lists_separate_operators(*finding)
                              ? Strings{finding->ops.empty() ? "graphs" : join(finding->ops, "+")}
                              : finding->ops;
    for (const std::string& name : names) {
      if (counts[name]++ == 0) order.push_back(name);
    }
  }
  std::string words;
  for (const std::string& name : order) {
    if (words.size() > longest_operator_list) return words + ", ...";
    words += text("{}{}{}", words.empty() ? "" : ", ", name, counts[name] > 1 ? text(" ({})", counts[name]) : "");
  }
  return words;
}

void say_other_findings(std::span<const Finding* const> findings, const std::filesystem::path& out) {
  if (findings.empty()) return;
  std::map<std::pair<bool, reports::Severity>, std::vector<const Finding*>> kinds;
  for (const Finding* finding : findings) kinds[{finding->known, finding->severity}].push_back(finding);
  std::vector<Row> rows;
  rows.reserve(kinds.size());
  for (const auto& [kind, members] : kinds) {
    rows.push_back({text("  {}{}", kind.first ? "known " : "", name_of(kind.second)), std::to_string(members.size()),
                    operators_of(members)});
  }
  say(text("\n{}, which {} has in full:", reports::counted(std::ssize(findings), "more finding"),
           (out / page_file).string()));
  say_table(rows, "lrl");
}

void say_postponed(const Report& report) {
  int64_t cases = 0;
  for (const Finding& finding : report.findings) cases += is_postponed(finding) ? finding.cases : 0;
  if (cases == 0) return;
  say(text(
      "\nThere was no time to shrink {}. They are filed as they are, and the same command with --resume examines them.",
      reports::counted(cases, "failure")));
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
    const std::map<std::string, Counts> variants = support.by_value({reports::Trait::Kind::variant});
    int64_t in_variants = 0;
    for (const auto& variant : variants) in_variants += variant.second.total();
    if (in_variants < support.counts.total()) {
      add_row(op, [&](const BackendReport& backend) { return backend.support.at(op).counts; });
      continue;
    }
    for (const auto& variant : variants) {
      add_row(op + " " + variant.first, [&](const BackendReport& backend) {
        return backend.support.at(op).by_feature.at({.kind = reports::Trait::Kind::variant, .value = variant.first});
      });
    }
  }
  for (const auto& suite : first.by_suite) {
    add_row(text("all {} cases", suite.first),
            [&](const BackendReport& backend) { return backend.by_suite.at(suite.first); });
  }
  say_table(rows, "lr");
}

void say_findings(const Report& report, const std::filesystem::path& out, size_t most_in_full) {
  for (const BackendReport& backend : report.backends) say_refusals(backend);
  for (const BackendReport& backend : report.backends) say_arithmetic(backend);
  const std::vector<const Finding*> findings = by_urgency(report);
  const size_t in_full = std::min(findings.size(), most_in_full);
  for (const Finding* finding : std::span(findings).first(in_full)) {
    say("\n" + describe(report, with_short_detail(*finding), out.string(), finding->known ? 1 : SIZE_MAX));
  }
  say_other_findings(std::span(findings).subspan(in_full), out);
  say_postponed(report);
  for (const reports::Fixed& entry : report.fixed) {
    say(text("\nMENDED  {} now passes on {}: remove it from {}, as `assay known` does", entry.id, entry.backend,
             entry.file));
  }
  say();
  say_totals(report);
}

}  // namespace assay
