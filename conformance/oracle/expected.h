#pragma once

#include <vector>

#include "backends/reference/conventions.h"
#include "conformance/oracle/budget_tensor.h"
#include "engine/tensor/tensor.h"

namespace assay {

// What the oracle expects of one tensor.
struct Expected {
  Tensor values;  // Rounded to the tensor's type.
  // One for each element, or none if the tensor must match bit for bit.
  reference::BudgetTensor budgets;
  int64_t open_terms = 0;  // Of the dot product that this is, or is a scaled and shifted form of.
  // Why each element must be what it is. Empty if that is the operator's formula throughout.
  std::vector<reference::Basis> bases;

  // Its budgets were not computed, since those of an earlier layer were already too wide to prove anything.
  bool is_lost = false;
  bool is_scaled = false;  // By a factor that an optimiser may move past a later product.

  reference::Basis basis(int64_t position) const { return bases.empty() ? reference::Basis::formula : bases[position]; }
};

}  // namespace assay
