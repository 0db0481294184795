#pragma once

#include "backends/reference/conventions.h"
#include "conformance/oracle/budget.h"

// What all operations on Budget share: the precision in force, and the step that adds one rounding.
namespace assay::reference {

struct Precision {
  double unit;  // The relative error of one rounding.
  double tiny;  // The smallest normal number: what flushing to zero costs.
  double highest;
  double exact_integers;  // Up to here every integer exists.
};
const Precision& precision();
const Arithmetic& assumed();
inline DType storage_of(DType dtype) { return dtype == DType::f32 ? assumed().f32_storage : dtype; }
bool takes_alternative(Convention convention);

// Errors of one kind share a bias.
enum class ErrorKind : uint64_t { arithmetic, exp, sqrt, tanh, sigmoid, softplus, log, erf, circular, pow, step };

// `partial` holds the value, the worst case of the inherited error, and the inherited lanes. This adds a local error
// of at most `local` and settles the tolerance.
Budget with_local_error(Budget partial, double local, ErrorKind kind);
Budget lost(double value);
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
