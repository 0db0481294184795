#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reports/trait.h"

namespace assay::reports {

// Which features of one operator, and which pairs of them, the cases of a run have had. It is the same whatever the
// order of the cases, and does not grow with their number.
struct Coverage {
  std::vector<Trait> values;  // Sorted.
  // pairs[i][j] is 'x' if a case had both values[i] and values[j], and otherwise '.'.
  std::vector<std::string> pairs;

  void add(const std::vector<Trait>& features);
  int64_t pair_count() const;
};

}  // namespace assay::reports
