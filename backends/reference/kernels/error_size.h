#pragma once

#include <algorithm>

#include "backends/reference/number.h"

namespace assay::reference {

// For kernels that compute in double and bound the error of a backend's algorithm as a whole. Each is 0 for a number
// type that carries no error.

// How far x may be off.
template <class T>
double radius_of(const T& x) {
  if (is_certain(x)) return 0;
  const Bounds bounds = bounds_of(x);
  return std::max(bounds.high - value_of(x), value_of(x) - bounds.low);
}

// The relative error of one operation in the backend's arithmetic.
template <class T>
double rounding_unit() {
  return radius_of(rounded_once(T(1.0)));
}

// The relative error of storing an intermediate result in this type, where that is narrower than the arithmetic.
template <class T>
double storage_unit(DType dtype) {
  return radius_of(rounded_from(T(1.0), dtype));
}

}  // namespace assay::reference
