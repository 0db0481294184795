#pragma once

#include <algorithm>
#include <functional>

#include "backends/reference/number.h"
#include "engine/tensor/tensor.h"

namespace assay::reference {

// An element of any integer type, or a bool. It is wide enough to compare and divide all of them rightly, and wraps
// to the tensor's width when it is stored.
struct Integer {
  __extension__ using Wide = __int128;
  __extension__ using Bits = unsigned __int128;

  Wide value = 0;
  // Otherwise a backend may hold another number: up to `below` less, or up to `above` more.
  bool defined = true;
  float below = std::numeric_limits<float>::infinity();
  float above = std::numeric_limits<float>::infinity();

  Integer() = default;
  Integer(Wide wide, bool is_defined) : value(wide), defined(is_defined) {}
  // An attribute that is no whole number has no defined effect on integers.
  explicit Integer(double whole) : defined(std::trunc(whole) == whole && std::abs(whole) <= 0x1p64) {
    if (defined) value = static_cast<Wide>(whole);
  }

  // `wide`, or any other whole number within the bounds.
  static Integer between(Wide wide, Bounds bounds) {
    // Past these sizes a double no longer holds the number, or a float the distance.
    const auto centre = static_cast<double>(wide);
    const double down = centre - std::ceil(bounds.low);
    const double up = std::floor(bounds.high) - centre;
    if (!(std::abs(centre) <= 0x1p52 && down >= 0 && down <= 0x1p24 && up >= 0 && up <= 0x1p24)) return {wide, false};
    Integer integer{wide, down + up == 0};
    integer.below = static_cast<float>(down);
    integer.above = static_cast<float>(up);
    return integer;
  }
  static Integer at(const Tensor& tensor, int64_t position) {
    const int64_t bits = tensor.integer(position);
    return {tensor.dtype() == DType::u64 ? Wide{static_cast<uint64_t>(bits)} : Wide{bits}, true};
  }
  static Integer lowest(DType dtype) {
    return {is_signed_integer(dtype) ? -(Wide{1} << (bits_of(dtype) - 1)) : 0, true};
  }
  static Integer highest(DType dtype) {
    const int bits = dtype == DType::boolean ? 1 : bits_of(dtype) - (is_signed_integer(dtype) ? 1 : 0);
    return {(Wide{1} << bits) - 1, true};
  }
  static Integer of(Truth truth) { return {truth == Truth::yes ? 1 : 0, truth != Truth::unknown}; }
  Truth truth() const { return !defined ? Truth::unknown : value != 0 ? Truth::yes : Truth::no; }
  // Undefined if the type cannot hold it.
  Integer within(DType dtype) const {
    return value < lowest(dtype).value || value > highest(dtype).value ? Integer{0, false} : *this;
  }

  // Its low bits, read as a number of this type.
  Integer wrapped_to(DType dtype) const {
    const Integer least = lowest(dtype);
    const Integer most = highest(dtype);
    if (value >= least.value && value <= most.value) return *this;
    return {least.value + static_cast<Wide>((bits() - least.bits()) & (most.bits() - least.bits())), defined};
  }

  friend Bounds bounds_of(Integer x) {
    const auto centre = static_cast<double>(x.value);
    return x.defined ? Bounds{centre, centre} : Bounds{centre - x.below, centre + x.above};
  }
  friend Integer either(Integer a, Integer b) {
    if (a.defined && b.defined && a.value == b.value) return a;
    const Bounds left = bounds_of(a);
    const Bounds right = bounds_of(b);
    return between(a.value, {std::min(left.low, right.low), std::max(left.high, right.high)});
  }

  friend Integer operator-(Integer x) { return Integer{} - x; }
  friend Integer operator+(Integer a, Integer b) { return result_of(a.bits() + b.bits(), a, b, std::plus()); }
  friend Integer operator-(Integer a, Integer b) { return result_of(a.bits() - b.bits(), a, b, std::minus()); }
  friend Integer operator*(Integer a, Integer b) { return result_of(a.bits() * b.bits(), a, b, std::multiplies()); }
  friend Integer operator/(Integer a, Integer b) {
    if (b.value == 0) return {0, false};
    if (!b.defined) return {a.value / b.value, false};
    return result_of(a.value / b.value, a, b, [](double x, double y) { return std::trunc(x / y); });
  }
  friend Integer maximum(Integer a, Integer b) {
    return result_of(std::max(a.value, b.value), a, b, [](double x, double y) { return std::max(x, y); });
  }
  friend Integer minimum(Integer a, Integer b) {
    return result_of(std::min(a.value, b.value), a, b, [](double x, double y) { return std::min(x, y); });
  }
  friend Integer relu(Integer x) { return maximum(x, {}); }
  friend Truth greater(Integer a, Integer b) {
    if (a.defined && b.defined) return a.value > b.value ? Truth::yes : Truth::no;
    if (bounds_of(a).low > bounds_of(b).high) return Truth::yes;
    return bounds_of(a).high <= bounds_of(b).low ? Truth::no : Truth::unknown;
  }
  friend Truth equal(Integer a, Integer b) {
    if (greater(a, b) == Truth::yes || greater(b, a) == Truth::yes) return Truth::no;
    return Integer{a.value == b.value ? 1 : 0, a.defined && b.defined}.truth();
  }
  friend Integer abs(Integer x) { return relu(maximum(x, -x)); }
  friend Integer sign(Integer x) { return {x.value > 0 ? 1 : x.value < 0 ? -1 : 0, x.defined}; }
  friend Integer nominal(Integer x) { return {x.value, true}; }
  friend bool is_certain(Integer x) { return x.defined; }
  friend bool is_nan(Integer /*x*/) { return false; }

 private:
  Bits bits() const { return static_cast<Bits>(value); }

  // Of an operation whose extremes lie at the bounds of its operands.
  template <class Operation>
  static Integer result_of(Bits bits, Integer a, Integer b, Operation operation) {
    const auto wide = static_cast<Wide>(bits);
    if (a.defined && b.defined) return {wide, true};
    const Bounds x = bounds_of(a);
    const Bounds y = bounds_of(b);
    if (!std::isfinite(x.high - x.low) || !std::isfinite(y.high - y.low)) return {wide, false};
    const auto [low, high] = std::minmax(
        {operation(x.low, y.low), operation(x.low, y.high), operation(x.high, y.low), operation(x.high, y.high)});
    return between(wide, {low, high});
  }
};

template <>
inline Integer undefined() {
  return {0, false};
}

// Of a real number that a step has made whole.
template <class T>
Integer to_integer(const T& whole) {
  const Integer integer(value_of(whole));
  return !integer.defined || is_certain(whole) ? integer : Integer::between(integer.value, bounds_of(whole));
}

template <class T>
inline constexpr bool is_real = !std::is_same_v<T, Integer>;

}  // namespace assay::reference
