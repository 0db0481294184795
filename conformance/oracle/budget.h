#pragma once

#include <array>
#include <cstdint>

#include "backends/reference/number.h"
#include "conformance/oracle/set_arithmetic.h"
#include "reports/grade.h"

// The number type of the oracle. Each operation's own error is bounded in the worst case. Inherited error travels in
// signed noise lanes that follow the real Jacobian, so it cancels, adds up or decays as it does in a backend.
// Where a value and a tolerance cannot describe the right results, it holds the set of them instead.
// docs/bounds.md derives every bound.
namespace assay::reference {

class Call;

struct Budget {
  static constexpr size_t lane_count = 16;
  using Lanes = std::array<double, lane_count>;

  double value = 0;
  double tolerance = 0;  // Infinite if `set` holds the right results.
  // No right result is below this, whatever the tolerance. For example, a sum of squares is never negative.
  double least = -infinity;
  // For a long dot product, the size of a typical error. Otherwise 0.
  float typical_error = 0;
  // An input that is subnormal, and so may be flushed, or that is a zero, whose sign is then known.
  bool is_tiny_input = false;
  // For a sum that is added up in f16: which infinities a partial sum may reach. They count only if the sum itself is
  // stored, since a backend has no right to overflow on the way to a mean.
  bool may_overflow_up = false;
  bool may_overflow_down = false;
  union {
    Lanes lanes;
    ValueSet set;
  };

  Budget() : Budget(0.0) {}
  explicit Budget(double exact) : value(exact), lanes(zero_lanes()) {}
  // g++ clears `Lanes{}` with a string instruction, which is so slow to start that it took a fifth of the oracle's
  // time.
  static Lanes zero_lanes() {
    Lanes zeros;
#pragma GCC unroll 16
    for (size_t j = 0; j < lane_count; ++j) zeros[j] = 0;
    return zeros;
  }
  // An element of a tensor. A backend may flush a subnormal one to zero.
  static Budget input(double value, DType dtype);
  // Any of the `results`, of which the reference gives `value`.
  static Budget among(const ValueSet& results, double value);

  bool is_set() const { return !(tolerance < infinity); }
  // The right results, in whichever form they are held.
  ValueSet possible() const;
};

// What Budget arithmetic on this thread assumes of the backend.
struct Arithmetic {
  DType type = DType::f32;  // Of every operation. At the grade `standard` it is f32 around 16-bit storage too.
  reports::Grade grade = reports::Grade::standard;
  // Bound the error of a 16-bit sum by what orders that ignore the values give. Exceeding that proves nothing.
  bool has_typical_sums = false;
  bool keeps_lanes = true;  // In the results. They are needed only if another layer reads those.
  // Whether sums of small integers must be exact. An optimiser may move a later factor into a sum, and then they are
  // not.
  bool exact_sums = true;
  Call* call = nullptr;  // Whom to ask about conventions.
  DType f32_storage = DType::f32;
  double product_error = 0;  // Relative, of each term of a dot product whose operands are cut short.

  bool is_f64() const { return type == DType::f64; }
  bool is_16_bit() const { return size_of(type) == 2; }
};
void assume(const Arithmetic& arithmetic);

Budget operator-(const Budget& a);
Budget operator+(const Budget& a, const Budget& b);
Budget operator-(const Budget& a, const Budget& b);
Budget operator*(const Budget& a, const Budget& b);
Budget operator/(const Budget& a, const Budget& b);

Budget divided(const Budget& a, const Budget& b);
Budget abs(const Budget& x);
Budget exp(const Budget& x);
Budget sqrt(const Budget& x);
Budget tanh(const Budget& x);
Budget sigmoid(const Budget& x);
Budget softplus(const Budget& x);
Budget log(const Budget& x);
Budget erf(const Budget& x);
Budget sin(const Budget& x);
Budget cos(const Budget& x);
Budget tan(const Budget& x);
Budget asin(const Budget& x);
Budget acos(const Budget& x);
Budget atan(const Budget& x);
Budget sinh(const Budget& x);
Budget cosh(const Budget& x);
Budget asinh(const Budget& x);
Budget acosh(const Budget& x);
Budget atanh(const Budget& x);
Budget log1p(const Budget& x);
Budget expm1(const Budget& x);
Budget floor(const Budget& x);
Budget ceil(const Budget& x);
Budget trunc(const Budget& x);
Budget round_half_even(const Budget& x);
Budget sign(const Budget& x);
Budget root_of_squares(const Budget& x);
Budget pow(const Budget& x, const Budget& y);
Budget fmod(const Budget& a, const Budget& b);
Budget relu(const Budget& x);
Budget maximum(const Budget& a, const Budget& b);
Budget minimum(const Budget& a, const Budget& b);
Truth greater(const Budget& a, const Budget& b);
Truth equal(const Budget& a, const Budget& b);

inline double value_of(const Budget& x) { return x.value; }
inline bool is_certain(const Budget& x) { return x.tolerance == 0; }
inline bool is_nan(const Budget& x) { return std::isnan(x.value); }
inline bool may_be_nan(const Budget& x) { return x.is_set() ? x.set.has_nan : is_nan(x); }
inline bool is_never_negative(const Budget& x) {
  return x.is_set() ? x.set.lowest() >= 0 : x.least >= 0 || x.value >= x.tolerance;
}
Bounds bounds_of(const Budget& x);

Budget either(const Budget& a, const Budget& b);
Budget not_negative(const Budget& x);
Budget known_within(const Budget& x, Bounds bounds);

Budget rounded_once(const Budget& x);
Budget stored(const Budget& x, DType dtype);
Budget rounded_from(const Budget& x, DType dtype);
Budget give_or_take(const Budget& x, double radius);
Budget less_accurate(const Budget& usual, const Budget& other);
Budget transformed(const Budget& x, double size);
inline Budget nominal(const Budget& x) { return Budget(x.value); }
inline Budget refined(Budget result, double value) {
  if (result.tolerance > 0) result.value = value;
  return result;
}
template <>
Budget undefined();

template <>
bool may_use_other_formulas<Budget>();

}  // namespace assay::reference
