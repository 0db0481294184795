#pragma once

#include "reports/report.h"

namespace assay::reports {

struct SupportChange {
  std::string backend;
  std::string op;
  std::string words;
  bool known = false;  // A known failure accounts for it.
};

// It points into the two reports.
struct Diff {
  std::vector<const Finding*> new_findings;  // Known ones too, which are no regression.
  std::vector<const Finding*> mended_findings;
  std::vector<SupportChange> lost;
  std::vector<SupportChange> gained;
  std::vector<std::string> remarks;  // What differs between the runs themselves, and what could not be compared.

  bool is_regression() const;
  // "regressed: 1 new finding, 2 losses of support"
  std::string words() const;
};

// Backends are paired by their labels; if each report has only one, those two are.
Diff compare(const Report& before, const Report& after);

}  // namespace assay::reports
