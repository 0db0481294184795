#pragma once

#include <optional>
#include <string>

#include "conformance/oracle/expected.h"

namespace assay {

// One tensor against what was expected of it. Both have the same type.
struct Comparison {
  int64_t wrong = 0;  // Elements outside their budget.
  int64_t first_wrong = 0;
  int64_t poisoned = 0;    // Wrong elements that still hold the poison.
  double budget_used = 0;  // The largest error as a share of its tolerance, among the elements that have one.
  // The root mean square of the errors of long dot products, in units of a typical one. 0 if there are too few.
  double typical_errors = 0;
};
Comparison compare(const Expected& expected, const Tensor& got, std::optional<std::byte> poison = std::nullopt);

// Whether more than a tenth of the tolerances are so wide that passing would prove nothing.
bool is_vacuous(const Expected& expected);
double median_tolerance(const Expected& expected);

bool is_within_budget(const Expected& expected, const Tensor& got, int64_t position);
// Whether an element is the reference's own value, rounded once. No budget enters into this.
bool is_rounding_of(const Expected& expected, const Tensor& got, int64_t position);

// "Y[0,2] expected 0.75051 +/- 2e-06, got 0.60828"
std::string describe_element(std::string_view name, const Expected& expected, const Tensor& got, int64_t position);

}  // namespace assay
