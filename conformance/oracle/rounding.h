#pragma once

#include "backends/reference/conventions.h"
#include "conformance/oracle/budget.h"
#include "conformance/oracle/noise.h"

// What all operations on Budget share: the precision in force, and the step that adds one rounding.
namespace assay::reference {

struct Precision {
  double unit;  // The relative error of one rounding.
  double tiny;  // The smallest normal number: what flushing to zero costs.
  double highest;
  double exact_integers;      // Up to here every integer exists.
  double flushes_below = 0;   // In f16: the smallest normal number. It is too large to allow for in every result.
  double function_scale = 1;  // Of the allowances of quotients and elementary functions.
};
const Precision& precision();
const Arithmetic& assumed();
inline DType storage_of(DType dtype) { return dtype == DType::f32 ? assumed().f32_storage : dtype; }
// Whether storing a result in this type may cost a rounding of its own.
inline bool is_narrower_than_arithmetic(DType dtype) {
  return dtype == DType::f16 || dtype == DType::bf16 || (dtype == DType::f32 && assumed().is_f64());
}
bool takes_alternative(Convention convention);
// Whether the type of the arithmetic has all its bits.
bool has_exact_mantissa(double value);

// `partial` holds the value, the worst case of the inherited error, and the inherited lanes. This adds a local error
// of at most `local` and settles the tolerance. Where that may overflow, the result is a set of everything, and the
// caller must work it out with sets.
Budget with_local_error(Budget partial, double local, ErrorKind kind);
// A budget for these results: a value with a tolerance again if that describes them well, and otherwise the set.
Budget budget_of(const ValueSet& results, double value);
inline Budget anything(double value) { return Budget::among(ValueSet::everything(), value); }
// In units of one rounding. OpenCL allows 2.5 ulp for a reciprocal, and a product with that rounds once more. A root
// may be 3 ulp off. One ulp is at most two roundings.
inline constexpr double quotient_roundings = 6;
inline constexpr double root_roundings = 6;

// An exact value, which a backend may flush to zero if it is subnormal.
Budget flushable(double value, double smallest_normal);

// A value that depends on x with this slope, before its own rounding.
inline Budget depending_on(double value, double slope, const Budget& x) {
  Budget result(value);
  if (x.tolerance == 0) return result;
  result.tolerance = std::abs(slope) * x.tolerance;
  for (size_t j = 0; j < Budget::lane_count; ++j) result.lanes[j] = slope * x.lanes[j];
  return result;
}

inline Budget depending_on(double value, double a_slope, const Budget& a, double b_slope, const Budget& b) {
  Budget result = depending_on(value, a_slope, a);
  if (b.tolerance == 0) return result;
  result.tolerance += std::abs(b_slope) * b.tolerance;
  for (size_t j = 0; j < Budget::lane_count; ++j) result.lanes[j] += b_slope * b.lanes[j];
  return result;
}

}  // namespace assay::reference
