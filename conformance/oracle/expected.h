#pragma once

#include <vector>

#include "conformance/oracle/budget.h"
#include "engine/tensor/tensor.h"

namespace assay {

// What the oracle expects of one tensor.
struct Expected {
  Tensor values;  // Rounded to the tensor's type.
  // One for each element, or none if the tensor must match bit for bit.
  std::vector<reference::Budget> budgets;
  int64_t open_terms = 0;  // Of the dot product that this is, or is a scaled and shifted form of.
};

}  // namespace assay
