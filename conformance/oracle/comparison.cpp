#include "conformance/oracle/comparison.h"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

using reference::Budget;

constexpr int64_t fewest_long_dots = 64;

bool same_bits(const Tensor& a, const Tensor& b, int64_t position) {
  const auto bytes = a.element_bytes(position);
  return std::equal(bytes.begin(), bytes.end(), b.element_bytes(position).begin());
}

bool same_class(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

bool holds_poison(const Tensor& tensor, int64_t position, std::optional<std::byte> poison) {
  const auto bytes = tensor.element_bytes(position);
  return poison && std::all_of(bytes.begin(), bytes.end(), [&](std::byte byte) { return byte == *poison; });
}

}  // namespace

bool is_within_budget(const Expected& expected, const Tensor& got, int64_t position) {
  const bool real = is_float(got.dtype());
  if (expected.budgets.empty()) {
    // Hardware is free to change a NaN's payload.
    return same_bits(expected.values, got, position) ||
           (real && std::isnan(got.real(position)) && std::isnan(expected.values.real(position)));
  }
  const Budget& budget = expected.budgets[position];
  if (budget.is_lost()) return true;
  if (!real && budget.tolerance == 0) return same_bits(expected.values, got, position);
  const double value = got.real(position);
  return same_class(value, budget.value) || std::abs(value - budget.value) <= budget.tolerance;
}

bool is_rounding_of(const Expected& expected, const Tensor& got, int64_t position) {
  if (!is_float(got.dtype())) return same_bits(expected.values, got, position);
  const double value = expected.budgets.empty() ? expected.values.real(position) : expected.budgets[position].value;
  // Two computations in double differ by far less than this, and may still round apart.
  const double slack = std::isfinite(value) ? 1e-12 * std::max(1.0, std::abs(value)) : 0;
  const Tensor bounds = Tensor::of_reals({got.dtype(), {2}}, {value - slack, value + slack});
  const double stored = got.real(position);
  return same_class(stored, value) || (stored >= bounds.real(0) && stored <= bounds.real(1));
}

Comparison compare(const Expected& expected, const Tensor& got, std::optional<std::byte> poison) {
  Comparison result;
  if (expected.budgets.empty() && expected.values == got) return result;

  double squares = 0;
  int64_t long_dots = 0;
  const int64_t count = got.size();
  for (int64_t i = 0; i < count; ++i) {
    if (!is_within_budget(expected, got, i)) {
      if (result.wrong++ == 0) result.first_wrong = i;
      if (holds_poison(got, i, poison)) ++result.poisoned;
    }
    if (expected.budgets.empty()) continue;
    const Budget& budget = expected.budgets[i];
    const double error = std::abs(got.real(i) - budget.value);
    if (budget.tolerance == 0 || budget.is_lost() || !std::isfinite(error)) continue;
    result.budget_used = std::max(result.budget_used, error / budget.tolerance);
    if (budget.typical_error > 0) {
      squares += (error / budget.typical_error) * (error / budget.typical_error);
      ++long_dots;
    }
  }
  if (long_dots >= fewest_long_dots) result.typical_errors = std::sqrt(squares / static_cast<double>(long_dots));
  return result;
}

bool is_vacuous(const Expected& expected) {
  // Below this a tolerance only allows for flushing to zero, which says a lot even about a tensor of zeros.
  const double negligible = expected.values.dtype() == DType::f16 ? 0x1p-22 : 0x1p-100;
  double squares = 0;
  for (const Budget& budget : expected.budgets) {
    if (!budget.is_lost() && std::isfinite(budget.value)) squares += budget.value * budget.value;
  }
  const double rms = std::sqrt(squares / static_cast<double>(std::max<size_t>(1, expected.budgets.size())));
  const double least_wide = std::max(rms / 8, negligible);
  const auto is_wide = [&](const Budget& budget) {
    return budget.is_lost() || budget.tolerance > std::max(std::abs(budget.value) / 8, least_wide);
  };
  return std::count_if(expected.budgets.begin(), expected.budgets.end(), is_wide) * 10 > std::ssize(expected.budgets);
}

double median_tolerance(const Expected& expected) {
  std::vector<double> tolerances;
  // It is only reported, so a sample serves for a large tensor.
  const size_t step = expected.budgets.size() / 256 | 1;
  for (size_t i = 0; i < expected.budgets.size(); i += step) {
    if (!expected.budgets[i].is_lost()) tolerances.push_back(expected.budgets[i].tolerance);
  }
  if (tolerances.empty()) return 0;
  const auto middle = tolerances.begin() + std::ssize(tolerances) / 2;
  std::nth_element(tolerances.begin(), middle, tolerances.end());
  return *middle;
}

bool is_close(const Tensor& wanted, const Tensor& got, int64_t position) {
  if (!is_float(got.dtype())) return same_bits(wanted, got, position);
  const double relative = got.dtype() == DType::bf16 ? 0x1p-6 : 1e-3;
  const double target = wanted.real(position);
  const double value = got.real(position);
  return same_class(value, target) ||
         (std::isfinite(target) && std::abs(value - target) <= 1e-7 + relative * std::abs(target));
}

std::string describe_element(std::string_view name, const Expected& expected, const Tensor& got, int64_t position) {
  const double tolerance = expected.budgets.empty() ? 0 : expected.budgets[position].tolerance;
  return text("{}{} expected {}{}, got {}", name, index_at(position, got.shape()),
              expected.values.element_text(position), tolerance > 0 ? text(" +/- {:.2g}", tolerance) : "",
              got.element_text(position));
}

}  // namespace assay
