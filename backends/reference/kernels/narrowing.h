#pragma once

#include <optional>

#include "backends/reference/call.h"
#include "engine/ops/unary.h"
#include "engine/tensor/low_bit.h"

namespace assay::reference {

// How Cast and QuantizeLinear turn a number into a low-bit float.
struct Narrowing {
  const LowBitFloat& format;
  bool saturates = true;
  ops::Cast::RoundMode round_mode = ops::Cast::RoundMode::up;

  // Nothing where ONNX leaves the result open.
  std::optional<double> operator()(double x) const;
  // The finite results of the numbers within the bounds, in rising order.
  std::vector<double> finite_results(Bounds bounds) const;
};

// The formats are too coarse for a tolerance. The result is exact, or one of a few where x is too close to a tie.
template <class T>
T narrowed(const T& x, const Narrowing& narrow) {
  const auto result_of = [&](double value) {
    const std::optional<double> number = narrow(value);
    const T result = number ? T(*number) : either(T{}, undefined<T>());
    // Until opset 24, ONNX's table gave NaN here even with `saturate`.
    const bool has_two_answers = std::isinf(value) && narrow.format.kind == LowBitFloat::Kind::negative_zero_nan;
    return has_two_answers ? either(result, T(undefined<double>())) : result;
  };
  T result = result_of(value_of(x));
  if (is_certain(x)) return result;
  const Bounds bounds = bounds_of(x);
  if (may_be_nan(x)) return either(result, undefined<T>());
  for (const double end : {bounds.low, bounds.high}) result = either(result, result_of(end));
  for (const double inner : narrow.finite_results(bounds)) result = either(result, T(inner));
  return result;
}

}  // namespace assay::reference
