#pragma once

#include "reports/json.h"

// What became of each case between two runs that had the same cases.
namespace assay::reports {

// The changes of one backend.
struct CaseChanges {
  enum class Kind { now_fails, now_known, now_refused, now_inconclusive, now_missing, now_looser, now_passes };
  struct Group {
    int64_t cases = 0;
    std::string first_case;
    std::string detail;  // The first case's finding, or the reason for its status.
  };

  static bool is_regression(Kind kind) { return kind != Kind::now_known && kind != Kind::now_passes; }

  // By operator, or by suite for cases that show no operator's support.
  std::map<std::string, std::map<Kind, Group>> groups;
  std::set<std::string> findings_with_new_cases;  // Of the new run: those with a case that did not fail before.
  std::set<std::string> findings_still_failing;   // Of the old run: those with a case that still fails.
  int64_t other_cases = 0;                        // Those that have the id of an old case, but not its content.
};

// By the label in the new run. `labels` pairs those of the old run with them. It holds a few words for each old case.
// BadReport if the results are not those that their report counts.
std::map<std::string, CaseChanges> compare_cases(const Report& before, ResultReader& old_results, const Report& after,
                                                 ResultReader& new_results,
                                                 const std::map<std::string, std::string>& labels);

}  // namespace assay::reports
