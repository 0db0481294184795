#pragma once

#include "reports/json.h"

namespace assay::reports {

struct SupportChange {
  std::string backend;
  std::string op;
  std::string words;
  bool known = false;  // A known failure accounts for it.
};

// It points into the two reports.
// Whether the new run was cut short, or is a shard that the old one is not.
bool lacks_cases(const Report& before, const Report& after);

struct Diff {
  std::vector<const Finding*> new_findings;  // Known ones too, which are no regression.
  std::vector<const Finding*> fixed_findings;
  std::vector<SupportChange> lost;
  std::vector<SupportChange> gained;
  std::vector<std::string> remarks;  // What differs between the runs themselves, and what could not be compared.

  bool is_regression() const;
  // "regressed: 1 new finding, 2 losses of support"
  std::string words() const;
};

// Backends are paired by their labels; if each report has only one, those two are.
// Runs that had the same cases are compared case by case, or without the results of both, count by count.
Diff compare(const Report& before, const Report& after, ResultReader* old_results = nullptr,
             ResultReader* new_results = nullptr);

}  // namespace assay::reports
