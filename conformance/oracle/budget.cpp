#include "conformance/oracle/budget.h"

#include <algorithm>
#include <cfloat>

#include "conformance/oracle/rounding.h"
#include "engine/tensor/half.h"

namespace assay::reference {
namespace {

bool are_exact(const Budget& a, const Budget& b) { return a.tolerance == 0 && b.tolerance == 0; }
bool are_finite(const Budget& a, const Budget& b) { return std::isfinite(a.value) && std::isfinite(b.value); }
bool may_be_zero(const Budget& x) { return x.tolerance > 0 && std::abs(x.value) <= x.tolerance; }

bool is_normal_number(double value) {
  const bool in_range = value == 0 || (std::abs(value) >= precision().tiny && std::abs(value) <= precision().highest);
  return in_range && (assumed().is_f64 || static_cast<float>(value) == value);
}

// An infinity or a NaN went in, so only the class of the result counts.
Budget special_product(double value, const Budget& a, const Budget& b) {
  return may_be_zero(a) || may_be_zero(b) ? lost(value) : Budget(value);
}

// Of a NaN that had to be compared with something.
Budget compared_nan(double nan) { return takes_alternative(Convention::max_nan) ? lost(nan) : Budget(nan); }

struct Format {
  double unit;
  double subnormal_step;  // Half of it, which is what rounding costs there.
  double highest;
};

Format format_of(DType dtype) {
  if (dtype == DType::f16) return {0x1p-11, 0x1p-25, 65504};
  return dtype == DType::bf16 ? Format{0x1p-8, FLT_MIN, 0x1.fep127} : Format{0x1p-24, FLT_MIN, FLT_MAX};
}

double rounded(double value, DType dtype) {
  if (dtype == DType::f16) return decode_f16(encode_f16(value));
  return dtype == DType::bf16 ? decode_bf16(encode_bf16(value)) : static_cast<float>(value);
}

bool is_narrower_than_arithmetic(DType dtype) {
  return dtype == DType::f16 || dtype == DType::bf16 || (dtype == DType::f32 && assumed().is_f64);
}

Budget with_storage_error(const Budget& x, DType dtype) {
  const Format format = format_of(dtype);
  const double magnitude = std::abs(x.value) + x.tolerance;
  if (!(magnitude <= format.highest)) return lost(x.value);
  return with_local_error(depending_on(x.value, 1, x), format.unit * magnitude + format.subnormal_step,
                          ErrorKind::arithmetic);
}

}  // namespace

template <>
Budget undefined() {
  return lost(0);
}

Budget Budget::input(double value, DType dtype) {
  const double smallest_normal = dtype == DType::f16 ? 0x1p-14 : dtype == DType::f64 ? DBL_MIN : FLT_MIN;
  if (std::abs(value) < smallest_normal) return flushable(value, smallest_normal);
  // An f64 parameter of a narrower layer is rounded on its way in.
  if (dtype == DType::f64 && !assumed().is_f64 && std::isfinite(value) && !is_normal_number(value))
    return with_storage_error(Budget(value), DType::f32);
  return Budget(value);
}

Budget operator-(const Budget& a) { return a.is_lost() ? lost(-a.value) : depending_on(-a.value, -1, a); }
Budget operator-(const Budget& a, const Budget& b) { return a + -b; }

Budget operator+(const Budget& a, const Budget& b) {
  const double value = a.value + b.value;
  if (a.is_lost() || b.is_lost()) return lost(value);
  if (!are_finite(a, b)) return Budget(value);
  if (are_exact(a, b) && is_normal_number(value) && value - a.value == b.value && value - b.value == a.value) {
    return Budget(value);
  }
  // A sum errs by no more than its smaller operand; the reference's own rounding comes on top of that.
  const double smaller = std::min(std::abs(a.value) + a.tolerance, std::abs(b.value) + b.tolerance);
  const double local = std::min(precision().unit * (std::abs(value) + a.tolerance + b.tolerance),
                                smaller + DBL_EPSILON * std::abs(value));
  return with_local_error(depending_on(value, 1, a, 1, b), local + precision().tiny, ErrorKind::arithmetic);
}

Budget operator*(const Budget& a, const Budget& b) {
  const double value = a.value * b.value;
  if (a.is_lost() || b.is_lost()) return lost(value);
  if (!are_finite(a, b)) return special_product(value, a, b);
  if (are_exact(a, b) && is_normal_number(value) && std::fma(a.value, b.value, -value) == 0) return Budget(value);
  const Budget partial = depending_on(value, b.value, a, a.value, b);
  const double local = precision().unit * (std::abs(value) + partial.tolerance) + a.tolerance * b.tolerance;
  return with_local_error(partial, local + precision().tiny, ErrorKind::arithmetic);
}

Budget operator/(const Budget& a, const Budget& b) {
  const double value = a.value / b.value;
  if (a.is_lost() || (!is_certain(b) && !(b.tolerance < std::abs(b.value) / 2))) return lost(value);
  if (!are_finite(a, b) || b.value == 0) return special_product(value, a, b);
  int exponent = 0;
  if (are_exact(a, b) && is_normal_number(value) && std::abs(std::frexp(b.value, &exponent)) == 0.5)
    return Budget(value);
  const double nearest_divisor = b.value - std::copysign(b.tolerance, b.value);
  return with_local_error(depending_on(value, 1 / nearest_divisor, a, -value / nearest_divisor, b),
                          4 * precision().unit * std::abs(value) + precision().tiny, ErrorKind::arithmetic);
}

Budget abs(const Budget& x) { return std::signbit(x.value) ? -x : x; }

Budget relu(const Budget& x) {
  if (x.is_lost()) return lost(relu(x.value));
  if (is_nan(x)) return compared_nan(x.value);
  if (x.value >= 0) return depending_on(x.value, 1, x);
  const double reach = x.value + x.tolerance;
  return reach > 0 ? depending_on(0, reach / x.tolerance, x) : Budget();
}

Truth greater(const Budget& a, const Budget& b) {
  if ((is_nan(a) && !a.is_lost()) || (is_nan(b) && !b.is_lost())) return Truth::no;
  const bool is_certain = are_exact(a, b) || std::abs(a.value - b.value) > a.tolerance + b.tolerance;
  return is_certain ? greater(a.value, b.value) : Truth::unknown;
}

Truth equal(const Budget& a, const Budget& b) {
  if (are_exact(a, b)) return equal(a.value, b.value);
  return greater(a, b) == Truth::unknown ? Truth::unknown : Truth::no;
}

Budget maximum(const Budget& a, const Budget& b) {
  const double value = maximum(a.value, b.value);
  if (a.is_lost() || b.is_lost()) return lost(value);
  if (std::isnan(value)) return compared_nan(value);
  const Truth a_wins = greater(a, b);
  const bool follows_a = a_wins == Truth::unknown ? a.tolerance > b.tolerance : a_wins == Truth::yes;
  return depending_on(value, 1, follows_a ? a : b);
}

Budget minimum(const Budget& a, const Budget& b) { return -maximum(-a, -b); }

Budget stored(const Budget& x, DType dtype) {
  dtype = storage_of(dtype);
  if (!is_narrower_than_arithmetic(dtype) || x.is_lost() || !std::isfinite(x.value)) return x;
  return x.tolerance == 0 && rounded(x.value, dtype) == x.value ? x : with_storage_error(x, dtype);
}

Budget rounded_once(const Budget& x) {
  if (x.is_lost() || !std::isfinite(x.value)) return x;
  const double local = precision().unit * (std::abs(x.value) + x.tolerance);
  return with_local_error(depending_on(x.value, 1, x), local, ErrorKind::arithmetic);
}

Budget give_or_take(const Budget& x, double radius) {
  return std::isfinite(radius) ? with_local_error(depending_on(x.value, 1, x), radius, ErrorKind::arithmetic)
                               : lost(x.value);
}

Budget rounded_from(const Budget& x, DType dtype) {
  dtype = storage_of(dtype);
  if (!std::isfinite(x.value)) return lost(x.value);
  return is_narrower_than_arithmetic(dtype) ? with_storage_error(x, dtype) : x;
}

}  // namespace assay::reference
