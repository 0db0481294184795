#include "conformance/oracle/rounding.h"

#include <bit>
#include <cfloat>
#include <vector>

#include "backends/reference/call.h"

namespace assay::reference {
namespace {

constexpr Precision f32_precision{0x1p-24, FLT_MIN, FLT_MAX, 0x1p24};
// Twice the unit roundoff, since here the reference's own rounding counts too.
constexpr Precision f64_precision{0x1p-52, DBL_MIN, DBL_MAX, 0x1p53};

// Their range is that of f32, since no grade lets an ordinary result overflow on its way.
constexpr Precision f16_precision{0x1p-11, FLT_MIN, FLT_MAX, 0x1p11, 0x1p-14};
constexpr Precision bf16_precision{0x1p-8, FLT_MIN, FLT_MAX, 0x1p8};
constexpr double approximate_function_scale = 16;

thread_local Arithmetic arithmetic;
thread_local Precision precision_in_force = f32_precision;

Precision precision_of(const Arithmetic& assumed) {
  if (assumed.is_16_bit()) return assumed.type == DType::f16 ? f16_precision : bf16_precision;
  Precision wide = assumed.is_f64() ? f64_precision : f32_precision;
  if (assumed.grade == reports::Grade::approximate) wide.function_scale = approximate_function_scale;
  return wide;
}

}  // namespace

void assume(const Arithmetic& assumed_arithmetic) {
  arithmetic = assumed_arithmetic;
  precision_in_force = precision_of(arithmetic);
}
const Arithmetic& assumed() { return arithmetic; }
const Precision& precision() { return precision_in_force; }

bool takes_alternative(Convention convention) {
  return arithmetic.call != nullptr && arithmetic.call->takes_alternative(convention);
}

bool has_exact_mantissa(double value) {
  if (arithmetic.is_f64()) return true;
  const int spare_bits = arithmetic.type == DType::f32 ? 29 : arithmetic.type == DType::f16 ? 42 : 45;
  return std::countr_zero(std::bit_cast<uint64_t>(value)) >= spare_bits;
}

Budget budget_of(const ValueSet& results, double value) {
  const double low = results.lowest();
  const double high = results.highest();
  const std::span<const ValueSet::Interval> intervals = results.intervals();
  const bool is_one_special = intervals.empty() && (results.has_nan ? low > high : low == high);
  if (is_one_special && results.contains(value)) return Budget(value);
  if (!results.is_finite() || intervals.size() != 1 || !results.contains(value)) return Budget::among(results, value);

  // A tolerance reaches equally far on both sides, so it would accept too much of a wide and lopsided interval.
  const double reach = std::max(high - value, value - low);
  const bool is_narrow = reach <= std::max(std::abs(value) / 64, 0x1p20 * precision().tiny);
  if (!is_narrow && reach > 0.6 * (high - low)) return Budget::among(results, value);
  Budget result = with_local_error(Budget(value), reach, ErrorKind::step);
  if (result.is_set()) return Budget::among(results, value);
  result.least = low;
  return result;
}

Budget flushable(double value, double smallest_normal) {
  if (std::abs(value) >= smallest_normal) return Budget(value);
  return with_local_error(Budget(value), std::abs(value), ErrorKind::arithmetic);
}

Budget with_local_error(Budget partial, double local, ErrorKind kind) {
  const double reach = partial.tolerance + local;
  if (reach == 0 && std::abs(partial.value) <= precision().highest) return partial;
  if (const double smallest = precision().flushes_below; smallest > 0 && std::abs(partial.value) - reach < smallest) {
    local += std::min(smallest, std::abs(partial.value) + reach);
  }
  const double worst = partial.tolerance + local;
  if (!(std::abs(partial.value) + worst <= precision().highest)) return anything(partial.value);
  const double mean_square = add_noise(partial.lanes, local, partial.value, kind, worst);
  partial.tolerance = mean_square < 1.0 / 16 ? worst * 4 * std::sqrt(mean_square) : worst;
  return partial;
}

}  // namespace assay::reference
