#include "reports/case_changes.h"

#include <fmt/format.h>

namespace assay::reports {
namespace {

using ChangeKind = CaseChanges::Kind;

struct OldCase {
  Status status;
  Grade arithmetic;
  size_t content;
  std::string group;
  std::string finding;
  bool is_further;
  bool is_in_new_run = false;
};

std::string group_of(const Result& result) {
  return shows_support(result.suite) && !result.op.empty() ? result.op : result.suite + " cases";
}

// Another build of Assay may generate another case under the same id.
size_t content_of(const Result& result) {
  std::string content = fmt::format("{} {}", fmt::join(result.ops, ","), result.dtype);
  for (const Trait& feature : result.features) content += ' ' + feature_text(feature);
  return std::hash<std::string>()(content);
}

template <class Visit>
void for_each_result(const Report& report, ResultReader& reader, const Visit& visit) {
  std::map<std::string, Counts> seen;
  while (const std::optional<Result> result = reader.next()) {
    seen[result->backend].add(result->verdict.status);
    visit(*result);
  }
  for (const BackendReport& backend : report.backends) {
    if (seen[backend.label] == backend.summary) continue;
    throw BadReport(reader.place() + ": these are not the results that report.json counts");
  }
}

std::optional<ChangeKind> change_of(const OldCase& old, const Result& now) {
  const Status before = old.status;
  const Status status = now.verdict.status;
  if (is_proved(status) && is_proved(before) && now.verdict.arithmetic > old.arithmetic) return ChangeKind::now_looser;
  if (is_proved(status)) return is_proved(before) ? std::nullopt : std::optional(ChangeKind::now_passes);
  if (is_failure(status)) {
    return is_failure(before) ? std::nullopt : std::optional(now.known ? ChangeKind::now_known : ChangeKind::now_fails);
  }
  if (!is_proved(before)) return std::nullopt;
  return status == Status::unsupported ? ChangeKind::now_refused : ChangeKind::now_inconclusive;
}

void count_in(CaseChanges::Group& group, const std::string& case_id, const std::string& detail) {
  if (group.cases++ > 0) return;
  group.first_case = case_id;
  group.detail = detail;
}

}  // namespace

std::map<std::string, CaseChanges> compare_cases(const Report& before, ResultReader& old_results, const Report& after,
                                                 ResultReader& new_results,
                                                 const std::map<std::string, std::string>& labels) {
  std::map<std::string, std::map<std::string, OldCase>> old_cases;
  for_each_result(before, old_results, [&](const Result& result) {
    if (!labels.contains(result.backend)) return;
    old_cases[labels.at(result.backend)].emplace(
        result.case_id, OldCase{result.verdict.status, result.verdict.arithmetic, content_of(result), group_of(result),
                                result.finding, result.is_further});
  });

  const bool is_same_build = before.fingerprints.assay == after.fingerprints.assay;
  std::map<std::string, CaseChanges> all;
  for_each_result(after, new_results, [&](const Result& result) {
    CaseChanges& changes = all[result.backend];
    const auto found = old_cases[result.backend].find(result.case_id);
    OldCase* old = found == old_cases[result.backend].end() ? nullptr : &found->second;
    if (old != nullptr) old->is_in_new_run = true;
    if (old != nullptr && !is_same_build && old->content != content_of(result)) {
      ++changes.other_cases;
      old = nullptr;
    }
    if (is_failure(result.verdict.status) && old != nullptr && is_failure(old->status)) {
      changes.findings_still_failing.insert(old->finding);
    } else if (is_failure(result.verdict.status)) {
      changes.findings_with_new_cases.insert(result.finding);
    }
    if (const std::optional<ChangeKind> kind = old != nullptr ? change_of(*old, result) : std::nullopt) {
      count_in(changes.groups[group_of(result)][*kind], result.case_id,
               *kind == ChangeKind::now_looser ? std::string(name_of(result.verdict.arithmetic))
               : result.finding.empty()        ? result.verdict.reason
                                               : result.finding);
    }
  });

  for (const auto& [label, cases] : old_cases) {
    for (const auto& [id, old] : cases) {
      if (old.is_in_new_run || old.is_further || !is_proved(old.status)) continue;
      count_in(all[label].groups[old.group][ChangeKind::now_missing], id, "");
    }
  }
  return all;
}

}  // namespace assay::reports
