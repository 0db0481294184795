#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "engine/tensor/dtype.h"
#include "engine/tensor/float_range.h"

// The arithmetic that kernels are written in, for double. Integer and the oracle's Budget offer the same.
namespace assay::reference {

// An inexact number may be too close to call.
enum class Truth { no, yes, unknown };

inline constexpr double infinity = std::numeric_limits<double>::infinity();

// Inclusive.
struct Bounds {
  double low = -infinity;
  double high = infinity;
};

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
using std::expm1;
using std::floor;
using std::fmod;
using std::log;
using std::log1p;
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
// A result with its value replaced by a more accurate one. Its budget stays that of the form in which it was computed.
inline double refined(double /*result*/, double value) { return value; }
template <class T>
T refined(const T& result, double /*value*/) {
  return result;
}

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

// The functions below matter only to a number type that describes what any right backend may hold, which overloads
// them.
template <class T>
bool may_be_nan(const T& x) {
  return is_nan(x);
}
// Infinite if x may be a NaN.
template <class T>
Bounds bounds_of(const T& x) {
  return is_nan(x) ? Bounds{} : Bounds{value_of(x), value_of(x)};
}
// The reference gives `a`, but a backend may as well give `b`.
template <class T>
T either(const T& a, const T& /*b*/) {
  return a;
}
// A quotient that is a layer's result. Some devices do not give it exactly even where they could, as for 1 / 2.
template <class T>
T divided(const T& a, const T& b) {
  return a / b;
}

// For an x that no rounding can make negative.
template <class T>
T not_negative(const T& x) {
  return x;
}
// For an x that is no NaN and lies within the bounds, however it is computed.
template <class T>
T known_within(const T& x, Bounds /*bounds*/) {
  return x;
}

template <class T>
T select(Truth condition, const T& if_yes, const T& if_no) {
  return condition == Truth::unknown ? either(if_no, if_yes) : condition == Truth::yes ? if_yes : if_no;
}

// Whether a backend may use another formula than the kernel's. The oracle allows that at the grade `approximate`.
template <class T>
bool may_use_other_formulas() {
  return false;
}

// The result of whichever of two formulas is the less accurate.
template <class T>
T less_accurate(const T& /*usual*/, const T& other) {
  return other;
}

// `usual`, for which `other()` is another stable formula.
template <class T, class Formula>
T or_formula(const T& usual, Formula other) {
  return may_use_other_formulas<T>() ? less_accurate(usual, T(other())) : usual;
}

// A convolution's result as a transform (Winograd, FFT) gives it, whose error is in proportion to `size`.
template <class T>
T transformed(const T& x, double /*size*/) {
  return x;
}

// How a tensor of numbers is held. The oracle packs its numbers, so a kernel reads an element by value, and only
// assigns to a result.
template <class T>
struct Storage {
  using Elements = std::span<const T>;
  using Results = std::vector<T>;
};

template <class T>
using Elements = typename Storage<T>::Elements;
template <class T>
using Results = typename Storage<T>::Results;

template <class T>
Results<T> copy_of(Elements<T> elements) {
  Results<T> copy(elements.size());
  for (size_t i = 0; i < elements.size(); ++i) copy[i] = elements[i];
  return copy;
}

// Appends `count` elements that lie `step` apart, for a kernel that is going to read them many times.
template <class T>
void append_from(std::vector<T>& to, Elements<T> from, int64_t first, int64_t count, int64_t step = 1) {
  for (int64_t i = 0; i < count; ++i) to.push_back(from[first + i * step]);
}

template <class T>
std::vector<T> gathered(Elements<T> from, int64_t first, int64_t count, int64_t step = 1) {
  std::vector<T> elements;
  elements.reserve(count);
  append_from(elements, from, first, count, step);
  return elements;
}

// The second operands of many dot products: each column of each matrix in turn. No dot product spans two columns.
template <class T>
struct Factors {
  std::vector<T> items;

  Factors(Elements<T> matrices, int64_t rows, int64_t columns = 1) {
    items.reserve(matrices.size());
    for (int64_t first = 0; first < std::ssize(matrices); first += rows * columns) {
      for (int64_t n = 0; n < columns; ++n) append_from(items, matrices, first + n, rows, columns);
    }
  }

  bool empty() const { return items.empty(); }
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
void add_products(Sum<T>& sum, std::span<const T> a, const Factors<T>& b, int64_t b_first) {
  for (size_t k = 0; k < a.size(); ++k) sum.add(a[k], b.items[b_first + k]);
}

}  // namespace assay::reference
