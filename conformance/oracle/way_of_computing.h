#pragma once

#include <array>

#include "reports/grade.h"

namespace assay {

// What the oracle assumes of a backend's arithmetic. docs/bounds.md derives the budgets of each.
struct WayOfComputing {
  reports::Grade grade = reports::Grade::standard;
  // The worst case of a long 16-bit sum is too wide to prove anything. Its typical error is not, so fitting that
  // passes.
  bool has_typical_sums = false;
};

// In the order in which they are tried, when `standard` does not fit. Each includes those before it.
inline constexpr std::array looser_ways{WayOfComputing{reports::Grade::native16, true},
                                        WayOfComputing{reports::Grade::native16},
                                        WayOfComputing{reports::Grade::approximate}};

}  // namespace assay
