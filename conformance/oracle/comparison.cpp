#include "conformance/oracle/comparison.h"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

using reference::Basis;
using reference::Budget;
using reference::ValueSet;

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

// The results that a tensor of this type can hold.
ValueSet storable(const ValueSet& results, DType dtype) {
  if (!is_float(dtype)) return results;
  const double highest = highest_float(dtype);
  ValueSet held = results.restricted_to(-highest, highest);
  held.has_plus_infinity = results.has_plus_infinity;
  held.has_minus_infinity = results.has_minus_infinity;
  return held;
}

// Whether the results differ by so much that being one of them proves little. One infinity beside a narrow interval,
// as where a sum may overflow, still says a lot.
bool is_wide_set(const ValueSet& results, DType dtype, double least_wide) {
  if (!is_float(dtype)) return true;
  const ValueSet held = storable(results, dtype);
  const bool has_numbers = held.lowest() <= held.highest();
  if ((held.has_nan && has_numbers) || (held.has_plus_infinity && held.has_minus_infinity)) return true;
  if (held.intervals().empty()) return false;
  const double low = held.intervals().front().low;
  const double high = held.intervals().back().high;
  return high / 2 - low / 2 > std::max(std::abs(low / 2 + high / 2) / 8, least_wide);
}

// If a wrong element could be right by ONNX's text alone, the practice that it departs from.
std::optional<std::string_view> practice_departed_from(const Expected& expected, const Tensor& got, int64_t position) {
  const double wanted = expected.values.real(position);
  const double error = std::abs(got.real(position) - wanted);
  switch (expected.basis(position)) {
    case Basis::cast_truncates:
      if (error <= 1) return "truncate in a Cast to an integer";
      break;
    case Basis::cast_rounds_to_nearest:
      if (error <= 0x1p-7 * std::abs(wanted)) return "round to nearest in a Cast";
      break;
    case Basis::zero_past_sequence_end: return "give 0 past the end of a sequence";
    default: break;
  }
  return std::nullopt;
}

std::string describe_expected(const Expected& expected, int64_t position) {
  std::string value = expected.values.element_text(position);
  if (expected.budgets.empty()) return value;
  const Budget budget = expected.budgets.without_lanes(position);
  if (budget.is_set()) return storable(budget.set, expected.values.dtype()).describe();
  return budget.tolerance > 0 ? text("{} +/- {:.2g}", value, budget.tolerance) : value;
}

}  // namespace

bool is_within_budget(const Expected& expected, const Tensor& got, int64_t position) {
  const bool real = is_float(got.dtype());
  if (expected.budgets.empty() || expected.basis(position) == Basis::input_returned) {
    // Hardware is free to change a NaN's payload.
    return same_bits(expected.values, got, position) ||
           (real && std::isnan(got.real(position)) && std::isnan(expected.values.real(position)));
  }
  const Budget budget = expected.budgets.without_lanes(position);
  if (budget.is_set()) return budget.set.contains(got.real(position));
  if (!real && budget.tolerance == 0) return same_bits(expected.values, got, position);
  const double value = got.real(position);
  return same_class(value, budget.value) || std::abs(value - budget.value) <= budget.tolerance;
}

bool is_rounding_of(const Expected& expected, const Tensor& got, int64_t position) {
  if (!is_float(got.dtype())) return same_bits(expected.values, got, position);
  const double value = expected.budgets.empty() ? expected.values.real(position) : expected.budgets.value(position);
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
    const Budget budget = expected.budgets.without_lanes(i);
    const double error = std::abs(got.real(i) - budget.value);
    if (budget.tolerance == 0 || budget.is_set() || !std::isfinite(error)) continue;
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
  reference::Extended squares = 0;
  const int64_t count = std::ssize(expected.budgets);
  for (int64_t i = 0; i < count; ++i) {
    const Budget budget = expected.budgets.without_lanes(i);
    if (!budget.is_set() && std::isfinite(budget.value)) squares += reference::Extended{budget.value} * budget.value;
  }
  const auto rms = static_cast<double>(std::sqrt(squares / std::max<size_t>(1, expected.budgets.size())));
  const double least_wide = std::max(rms / 8, negligible);
  const auto is_wide = [&](const Budget& budget) {
    return budget.is_set() ? is_wide_set(budget.set, expected.values.dtype(), least_wide)
                           : budget.tolerance > std::max(std::abs(budget.value) / 8, least_wide);
  };
  int64_t wide = 0;
  for (int64_t i = 0; i < count; ++i) wide += is_wide(expected.budgets.without_lanes(i)) ? 1 : 0;
  return wide * 10 > count;
}

double median_tolerance(const Expected& expected) {
  std::vector<double> tolerances;
  // It is only reported, so a sample serves for a large tensor.
  const size_t step = expected.budgets.size() / 256 | 1;
  for (size_t i = 0; i < expected.budgets.size(); i += step) {
    const Budget budget = expected.budgets.without_lanes(static_cast<int64_t>(i));
    if (!budget.is_set()) tolerances.push_back(budget.tolerance);
  }
  if (tolerances.empty()) return 0;
  const auto middle = tolerances.begin() + std::ssize(tolerances) / 2;
  std::nth_element(tolerances.begin(), middle, tolerances.end());
  return *middle;
}

std::string describe_element(std::string_view name, const Expected& expected, const Tensor& got, int64_t position) {
  std::string words = text("{}{} expected {}, got {}", name, index_at(position, got.shape()),
                           describe_expected(expected, position), got.element_text(position));
  if (const std::optional<std::string_view> practice = practice_departed_from(expected, got, position)) {
    words += text(" (this rests on practice: ONNX's text is silent, but the main runtimes {})", *practice);
  } else if (expected.basis(position) == Basis::distribution) {
    words += " (any draws would do, but these lack the range or the distribution that the layer asks for)";
  } else if (expected.basis(position) == Basis::stable_variance) {
    words +=
        " (the mean is large here. A variance taken as E[x*x] - E[x]*E[x] loses these digits. ONNX's function body "
        "does that too, but its text defines the true variance)";
  }
  return words;
}

}  // namespace assay
