#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "engine/tensor/dtype.h"

// The arithmetic that kernels are written in, for double. Integer and the oracle's Budget offer the same.
namespace assay::reference {

// An inexact number may be too close to call.
enum class Truth { no, yes, unknown };

inline constexpr double infinity = std::numeric_limits<double>::infinity();

using std::abs;
using std::acos;
using std::acosh;
using std::asin;
using std::asinh;
using std::atan;
using std::atanh;
using std::ceil;
using std::cos;
using std::cosh;
using std::erf;
using std::exp;
using std::floor;
using std::fmod;
using std::log;
using std::pow;
using std::sin;
using std::sinh;
using std::sqrt;
using std::tan;
using std::tanh;
using std::trunc;

inline double round_half_even(double x) { return std::nearbyint(x); }
inline double sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
// The square root of something that no rounding can make negative.
inline double root_of_squares(double x) { return x < 0 ? 0 : sqrt(x); }
inline double sigmoid(double x) { return 1 / (1 + exp(-x)); }
inline double softplus(double x) { return std::fmax(x, 0) + std::log1p(exp(-abs(x))); }
// These two pass a NaN on.
inline double maximum(double a, double b) { return a > b || std::isnan(a) ? a : b; }
inline double minimum(double a, double b) { return a < b || std::isnan(a) ? a : b; }
inline Truth greater(double a, double b) { return a > b ? Truth::yes : Truth::no; }
inline Truth equal(double a, double b) { return a == b ? Truth::yes : Truth::no; }
inline double relu(double x) { return maximum(x, 0); }

inline double value_of(double x) { return x; }
// Whether every right backend holds exactly value_of(x).
inline bool is_certain(double /*x*/) { return true; }
inline bool is_nan(double x) { return std::isnan(x); }

// Marks a rounding to the precision of the backend's arithmetic that no operation accounts for.
inline double rounded_once(double x) { return x; }
// Marks a point at which a backend may round to the tensor's type. The reference does not.
inline double stored(double x, DType /*dtype*/) { return x; }
// What a backend may have held before it stored x.
inline double rounded_from(double x, DType /*dtype*/) { return x; }
// x, with an error of up to `radius` that no operation accounts for. An infinite one leaves it undefined.
inline double give_or_take(double x, double /*radius*/) { return x; }
// The value without its error, for a shift that cancels whatever it is.
inline double nominal(double x) { return x; }

// ONNX's text gives some defaults as decimals that f32 cannot hold, and a backend may take either number.
template <class T>
T attribute(float value, double decimal_default) {
  const bool is_default = value == static_cast<float>(decimal_default);
  return is_default ? give_or_take(T(value), abs(decimal_default - value)) : T(value);
}
template <class T>
T epsilon_attribute(float value) {
  return attribute<T>(value, 1e-5);
}

// A result that the specification does not define.
template <class T>
T undefined();
template <>
inline double undefined() {
  return std::numeric_limits<double>::quiet_NaN();
}

template <class T>
T select(Truth condition, const T& if_yes, const T& if_no) {
  return condition == Truth::unknown ? undefined<T>() : condition == Truth::yes ? if_yes : if_no;
}

// The second operands of many dot products, gathered in the order in which those read them.
template <class T>
struct Factors {
  std::vector<T> items;

  // The factor must outlive this.
  void append(const T& factor) { items.push_back(factor); }
};

template <class T>
Factors<T> factors_of(std::span<const T> numbers) {
  Factors<T> factors;
  for (const T& number : numbers) factors.append(number);
  return factors;
}

// `count` numbers that lie `step` apart.
template <class T>
struct Strided {
  const T* first;
  int64_t count;
  int64_t step = 1;
};

// A sum whose terms a backend may add in any order.
template <class T>
class Sum {
 public:
  void add(const T& term) { total_ = total_ + term; }
  void add(const T& a, const T& b) { total_ = total_ + a * b; }
  // Scales the terms so far.
  void scale(double factor) { total_ = total_ * T(factor); }
  // A backend may store the terms since the last such mark in the tensor's type.
  void end_part(DType /*dtype*/) {}

  T total() const { return total_; }
  T mean(int64_t count) const { return total_ / T(static_cast<double>(count)); }

 private:
  T total_{};
};

template <class T>
void add_products(Sum<T>& sum, Strided<T> a, const Factors<T>& b, int64_t b_first) {
  for (int64_t k = 0; k < a.count; ++k) sum.add(a.first[k * a.step], b.items[b_first + k]);
}

}  // namespace assay::reference
