#pragma once

#include "backends/reference/number.h"
#include "engine/tensor/tensor.h"

namespace assay::reference {

// An element of any integer type, or a bool. It is wide enough to compare and divide all of them rightly, and wraps
// to the tensor's width when it is stored.
struct Integer {
  __extension__ using Wide = __int128;
  __extension__ using Bits = unsigned __int128;

  Wide value = 0;
  bool defined = true;

  Integer() = default;
  Integer(Wide wide, bool is_defined) : value(wide), defined(is_defined) {}
  // An attribute that is no whole number has no defined effect on integers.
  explicit Integer(double whole) : defined(std::trunc(whole) == whole && std::abs(whole) <= 0x1p64) {
    if (defined) value = static_cast<Wide>(whole);
  }

  static Integer at(const Tensor& tensor, int64_t position) {
    const int64_t bits = tensor.integer(position);
    return {tensor.dtype() == DType::u64 ? Wide{static_cast<uint64_t>(bits)} : Wide{bits}, true};
  }
  static Integer lowest(DType dtype) {
    return {is_signed_integer(dtype) ? -(Wide{1} << (8 * size_of(dtype) - 1)) : 0, true};
  }
  static Integer highest(DType dtype) {
    const size_t bits = dtype == DType::boolean ? 1 : 8 * size_of(dtype) - (is_signed_integer(dtype) ? 1 : 0);
    return {(Wide{1} << bits) - 1, true};
  }
  static Integer of(Truth truth) { return {truth == Truth::yes ? 1 : 0, truth != Truth::unknown}; }
  Truth truth() const { return !defined ? Truth::unknown : value != 0 ? Truth::yes : Truth::no; }
  // Undefined if the type cannot hold it.
  Integer within(DType dtype) const {
    return value < lowest(dtype).value || value > highest(dtype).value ? Integer{0, false} : *this;
  }

  friend Integer operator-(Integer x) { return Integer{} - x; }
  friend Integer operator+(Integer a, Integer b) { return wrapped(a.bits() + b.bits(), a, b); }
  friend Integer operator-(Integer a, Integer b) { return wrapped(a.bits() - b.bits(), a, b); }
  friend Integer operator*(Integer a, Integer b) { return wrapped(a.bits() * b.bits(), a, b); }
  friend Integer operator/(Integer a, Integer b) {
    return b.value == 0 ? Integer{0, false} : Integer{a.value / b.value, a.defined && b.defined};
  }
  friend Integer maximum(Integer a, Integer b) {
    return {a.value > b.value ? a.value : b.value, a.defined && b.defined};
  }
  friend Integer minimum(Integer a, Integer b) {
    return {a.value < b.value ? a.value : b.value, a.defined && b.defined};
  }
  friend Integer relu(Integer x) { return maximum(x, {}); }
  friend Truth greater(Integer a, Integer b) {
    if (!a.defined || !b.defined) return Truth::unknown;
    return a.value > b.value ? Truth::yes : Truth::no;
  }
  friend Truth equal(Integer a, Integer b) {
    return Integer{a.value == b.value ? 1 : 0, a.defined && b.defined}.truth();
  }
  friend Integer abs(Integer x) { return x.value < 0 ? -x : x; }
  friend Integer sign(Integer x) { return {x.value > 0 ? 1 : x.value < 0 ? -1 : 0, x.defined}; }
  friend Integer nominal(Integer x) { return {x.value, true}; }
  friend bool is_certain(Integer x) { return x.defined; }
  friend bool is_nan(Integer /*x*/) { return false; }

 private:
  Bits bits() const { return static_cast<Bits>(value); }
  static Integer wrapped(Bits bits, Integer a, Integer b) { return {static_cast<Wide>(bits), a.defined && b.defined}; }
};

template <>
inline Integer undefined() {
  return {0, false};
}

// Of a real number that a step has made whole. Undefined unless that is certain.
template <class T>
Integer to_integer(const T& whole) {
  const Integer integer(value_of(whole));
  return {integer.value, integer.defined && is_certain(whole)};
}

template <class T>
inline constexpr bool is_real = !std::is_same_v<T, Integer>;

}  // namespace assay::reference
