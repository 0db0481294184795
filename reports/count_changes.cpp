#include "reports/count_changes.h"

#include <algorithm>

#include "reports/outcome.h"

namespace assay::reports {
namespace {

// The cases of one feature, operator or suite in one run.
struct Tally {
  Counts counts;
  int64_t known = 0;  // The most failures that may be known ones.
};

// Each count of changed cases is a lower bound, so the highest of them holds.
void note_changes(CaseChanges& changes, const std::string& group, const Counts& had, const Tally& has,
                  bool may_lose_cases) {
  using enum CaseChanges::Kind;
  const auto note = [&](CaseChanges::Kind kind, int64_t cases) {
    if (cases > 0) changes.groups[group][kind].cases = std::max(changes.groups[group][kind].cases, cases);
  };
  const auto rise = [&](Status status) { return has.counts[status] - had[status]; };
  const int64_t missing = had.total() - has.counts.total();
  const int64_t lost = had.proved() - has.counts.proved();
  if (missing != 0) {
    if (may_lose_cases) note(now_missing, std::min(missing, lost));
    return;
  }
  const int64_t more_failures = has.counts.failures() - had.failures();
  note(now_passes, -lost);
  note(now_known, std::min(more_failures, has.known));
  note(now_fails, more_failures - has.known);
  const int64_t unexplained = lost - std::max<int64_t>(0, more_failures);
  note(now_refused, std::min(unexplained, rise(Status::unsupported)));
  note(now_inconclusive, std::min(unexplained, rise(Status::inconclusive)));
}

// Of the cases that have the feature, or without one of all.
int64_t known_failures(const Report& report, const Support& support, const Trait* feature = nullptr) {
  int64_t cases = 0;
  for (const Limitation& limitation : support.limitations) {
    const Finding* finding = report.finding(limitation.finding);
    if (finding == nullptr || !finding->known) continue;
    cases += feature == nullptr                       ? limitation.cases
             : limitation.features.contains(*feature) ? limitation.features.at(*feature)
                                                      : 0;
  }
  return cases;
}

// Whether the counts say that the finding's cases failed before too: no count of its operator has moved, or its first
// case stood for an old finding.
bool has_failed_before(const Finding& finding, const Report& before, const BackendReport& old_backend,
                       const BackendReport& new_backend) {
  const auto has_same_first_case = [&](const Finding& old) {
    return old.backend == old_backend.label && old.first_case == finding.first_case && old.cases >= finding.cases;
  };
  if (std::ranges::any_of(before.findings, has_same_first_case)) return true;
  int64_t in_unchanged_operators = 0;
  for (const auto& [op, has] : new_backend.support) {
    const auto had = old_backend.support.find(op);
    if (had == old_backend.support.end() || had->second.counts != has.counts) continue;
    if (had->second.by_feature != has.by_feature) continue;
    for (const Limitation& limitation : has.limitations)
      in_unchanged_operators += limitation.finding == finding.id ? limitation.cases : 0;
  }
  return in_unchanged_operators >= finding.cases;
}

void note_findings(CaseChanges& changes, const Report& before, const BackendReport& old_backend, const Report& after,
                   const BackendReport& new_backend) {
  for (const Finding& finding : after.findings) {
    if (finding.backend != new_backend.label || has_failed_before(finding, before, old_backend, new_backend)) continue;
    changes.findings_with_new_cases.insert(finding.id);
  }
  for (const Finding& old : before.findings) {
    const auto has_same_first_case = [&](const Finding& finding) {
      return finding.backend == new_backend.label && finding.first_case == old.first_case;
    };
    if (std::ranges::any_of(after.findings, has_same_first_case)) changes.findings_still_failing.insert(old.id);
  }
}

// Which further cases a run has depends on the backend.
Counts counts_of_planned_cases(const Support& support) {
  Counts planned = support.counts;
  for (const Status status : all_statuses) planned.add(status, -support.further[status]);
  return planned;
}

bool has_become_looser(const Support& had, const Support& has) {
  // With other counts, a case that failed before may be the one that has the looser grade.
  return had.counts == has.counts && std::ranges::any_of(has.looser_types, [&](const auto& entry) {
           const auto old = had.looser_types.find(entry.first);
           return old == had.looser_types.end() || old->second < entry.second;
         });
}

// `known_elsewhere` counts the known failures that belong to no operator.
void note_suites(CaseChanges& changes, const BackendReport& old_backend, const Report& after,
                 const BackendReport& new_backend, int64_t known_elsewhere) {
  // The cases of a suite show in its operators too, and one line for them is enough.
  const bool is_told = std::ranges::any_of(changes.groups, [](const auto& group) {
    return std::ranges::any_of(group.second, [](const auto& entry) { return CaseChanges::is_regression(entry.first); });
  });
  for (const auto& [suite, had] : old_backend.by_suite) {
    if (changes.other_cases > 0 || (is_told && shows_support(suite))) continue;
    const Counts has = new_backend.by_suite.contains(suite) ? new_backend.by_suite.at(suite) : Counts();
    const int64_t known = shows_support(suite) ? known_cases(after, new_backend) : known_elsewhere;
    CaseChanges in_suite;
    note_changes(in_suite, suite + " cases", had, {has, known}, true);
    for (auto& [group, kinds] : in_suite.groups) {
      std::erase_if(
          kinds, [&](const auto& entry) { return shows_support(suite) && !CaseChanges::is_regression(entry.first); });
      if (!kinds.empty()) changes.groups[group] = kinds;
    }
  }
}

}  // namespace

CaseChanges compare_counts(const Report& before, const BackendReport& old_backend, const Report& after,
                           const BackendReport& new_backend) {
  // Another build of Assay may generate other cases from the same seed. Given files are the same for every build.
  const bool has_same_cases =
      before.fingerprints.assay == after.fingerprints.assay || before.selection.contains("PATH");
  const auto have_same_features = [](const Support& a, const Support& b) {
    return std::ranges::equal(a.by_feature, b.by_feature, [](const auto& x, const auto& y) {
      return x.first == y.first && x.second.total() == y.second.total();
    });
  };

  CaseChanges changes;
  int64_t known_elsewhere = known_cases(after, new_backend);
  for (const auto& [op, has] : new_backend.support) {
    known_elsewhere -= known_failures(after, has);
    if (!old_backend.support.contains(op)) continue;
    const Support& had = old_backend.support.at(op);
    if (!has_same_cases && !have_same_features(had, has)) {
      changes.other_cases += has.counts.total();
      continue;
    }
    note_changes(changes, op, counts_of_planned_cases(had), {counts_of_planned_cases(has), known_failures(after, has)},
                 true);
    if (has_become_looser(had, has)) changes.groups[op][CaseChanges::Kind::now_looser].cases = 1;
    for (const auto& [feature, counts] : has.by_feature) {
      if (!had.by_feature.contains(feature) || had.further != has.further) continue;
      note_changes(changes, op, had.by_feature.at(feature), {counts, known_failures(after, has, &feature)}, false);
    }
  }
  note_suites(changes, old_backend, after, new_backend, known_elsewhere);
  note_findings(changes, before, old_backend, after, new_backend);
  return changes;
}

}  // namespace assay::reports
