#pragma once

#include <algorithm>
#include <cfloat>
#include <numbers>

#include "backends/reference/call.h"
#include "backends/reference/kernels/activation.h"
#include "backends/reference/kernels/narrowing.h"
#include "engine/ops/unary.h"

namespace assay::reference {

// On integers, the thresholds compare as real numbers; a bias that is not whole leaves the result undefined.
template <class T>
T shrink(const ops::Unary& op, const T& x, DType dtype) {
  const T bias(op.beta);
  const T limit(is_real<T> ? op.alpha : std::floor(op.alpha));
  const T y = select(greater(-limit, x), x + bias, select(greater(x, limit), x - bias, T{}));
  if constexpr (is_real<T>) {
    return y;
  } else {
    return y.within(dtype);
  }
}

// ONNX defines it by other operators, so a backend may store each step.
template <class T>
T gelu(const ops::Unary& op, const T& x, DType dtype) {
  const auto kept = [dtype](const T& step) { return stored(step, dtype); };
  const auto constant = [&](double value) { return kept(rounded_once(T(value))); };
  // The definition spells these in f32, whatever the type.
  const auto literal = [&](double value) { return rounded_from(constant(value), DType::f32); };
  const auto cubic = [&] { return kept(x + kept(literal(0.044715) * kept(kept(x * x) * x))); };
  const T odd = op.approximation == ops::Unary::Approximation::none
                    ? erf(kept(x / constant(std::numbers::sqrt2)))
                    : tanh(kept(literal(std::numbers::sqrt2 * std::numbers::inv_sqrtpi) * cubic()));
  return kept(T(0.5) * x) * kept(T(1.0) + kept(odd));
}

// With the roundings of both x * clip(x / 6 + 0.5, 0, 1), where ONNX spells 1/6 in f32, and x * clip(x + 3, 0, 6) / 6.
template <class T>
T hard_swish(const T& x, DType dtype) {
  const T gate = stored(clamped(x / rounded_from(T(6.0), DType::f32) + T(0.5), 0, 1), dtype);
  return x * (T(6.0) * gate) / T(6.0);
}

// ONNX's list of operators prints Selu's defaults to six digits, and some backends take them from there.
template <class T>
T selu_constant(float value, double exact_default, double printed_default, double default_before_opset_6) {
  const T constant = attribute<T>(value, default_before_opset_6);
  if (value != static_cast<float>(exact_default)) return constant;
  const double radius = abs(printed_default - value) + abs(printed_default - static_cast<float>(printed_default));
  return or_formula(constant, [&] { return give_or_take(constant, radius); });
}

template <class T>
T composite_activation(const ops::Unary& op, const T& x, DType dtype) {
  using Function = ops::Unary::Function;
  const T alpha(op.alpha);
  switch (op.function) {
    // As gamma * (alpha * exp(x) - alpha), whose first product is rounded before anything cancels.
    case Function::selu: {
      const T scale = folded_in_f32(selu_constant<T>(op.alpha, 1.6732632423543772, 1.67326, 1.6732));
      const T gamma = selu_constant<T>(op.beta, 1.0507009873554805, 1.0507, 1.0507);
      return gamma * (greater(x, T{}) == Truth::yes ? x : relu(x) + (scale * exp(-relu(-x)) - scale));
    }
    case Function::celu:
      return greater(x, T{}) == Truth::yes ? x : relu(x) + alpha * (exp(-relu(-x) / folded_in_f32(alpha)) - T(1.0));
    case Function::hard_swish: return hard_swish(x, dtype);
    case Function::mish: return x * stored(tanh(stored(softplus(x), dtype)), dtype);
    case Function::gelu: return gelu(op, x, dtype);
    default: throw std::logic_error("the reference lacks a unary function");
  }
}

template <class T>
T apply_to_real(const ops::Unary& op, const T& x, DType dtype) {
  using Function = ops::Unary::Function;
  switch (op.function) {
    case Function::floor: return floor(x);
    case Function::ceil: return ceil(x);
    case Function::round: return round_half_even(x);
    case Function::exp: return exp(x);
    case Function::log: return log(x);
    case Function::sqrt: return sqrt(x);
    case Function::reciprocal: return divided(T(1.0), x);
    case Function::erf: return erf(x);
    case Function::sin: return sin(x);
    case Function::cos: return cos(x);
    case Function::tan: return tan(x);
    case Function::asin: return asin(x);
    case Function::acos: return acos(x);
    case Function::atan: return atan(x);
    case Function::sinh: return sinh(x);
    case Function::cosh: return cosh(x);
    case Function::asinh: return asinh(x);
    case Function::acosh: return acosh(x);
    case Function::atanh: return atanh(x);
    case Function::log1p: return log1p(x);
    case Function::expm1: return expm1(x);
    default: return composite_activation(op, x, dtype);
  }
}

template <class T>
T apply(const ops::Unary& op, const T& x, DType dtype) {
  using Function = ops::Unary::Function;
  switch (op.function) {
    case Function::abs: return abs(x);
    case Function::neg: return -x;
    case Function::sign: return sign(x);
    case Function::shrink: return shrink(op, x, dtype);
    default: break;
  }
  if constexpr (is_real<T>) {
    return apply_to_real(op, x, dtype);
  } else {
    return Integer{op.function == Function::logical_not ? 1 - x.value : ~x.value, x.defined}.wrapped_to(dtype);
  }
}

template <class T>
void unary(const ops::Unary& op, Call& call, Numbers<T>& numbers) {
  const Elements<T> x = numbers.read(0);
  const std::optional<ops::Activation> activation = op.as_activation();
  const bool is_activation = op.function >= ops::Unary::Function::elu;
  Results<T> y(x.size());
  for (size_t i = 0; i < x.size(); ++i) {
    const T operand = x[i];
    const T result = activation ? activate_if_fused(activation, operand) : apply(op, operand, call.inputs.dtype(0));
    const bool makes_nan = is_activation && is_nan(result) && !is_nan(operand);
    y[i] = makes_nan && call.takes_alternative(Convention::activation_infinity) ? undefined<T>() : result;
  }
  numbers.write(0, std::move(y));

  using Function = ops::Unary::Function;
  if (op.function != Function::floor && op.function != Function::ceil && op.function != Function::round) return;
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    if (call.values[0].real(i) == 0) call.rests_on(0, i, Basis::input_returned);
  }
}

template <class T>
void classify(const ops::Classify& op, Call& call, Numbers<T>& numbers) {
  std::vector<Integer> y;
  // A backend may keep a 16-bit value in f32, where it has not overflowed.
  const T highest(std::max<double>(highest_float(call.inputs.dtype(0)), FLT_MAX));
  for (const T& x : numbers.read(0)) {
    if (op.function == ops::Classify::Function::is_nan) {
      y.emplace_back(is_nan(x) ? 1 : 0, is_certain(x) || !may_be_nan(x));
    } else {
      y.push_back(maximum(Integer::of(op.detect_positive ? greater(x, highest) : Truth::no),
                          Integer::of(op.detect_negative ? greater(-highest, x) : Truth::no)));
    }
  }
  call.write(0, std::move(y));
}

template <class T>
T to_real(Integer x) {
  if (!x.defined) return undefined<T>();
  const auto value = static_cast<double>(x.value);
  return static_cast<float>(value) == value ? T(value) : rounded_once(T(value));
}

template <class T>
void cast_to_float(const ops::Cast& op, Call& call, Numbers<T>& numbers) {
  const DType to = call.node.output().dtype;
  const bool is_of_floats = is_float(call.inputs.dtype(0));
  const Elements<T> x = numbers.read(0);
  const std::span<const Integer> integers = is_of_floats ? std::span<const Integer>() : call.read(0);
  const auto converted = [&](size_t i) -> T {
    if (is_of_floats) return x[i];
    if (!integers[i].defined) return rounded_once(x[i]);
    return to == DType::f64 ? T(static_cast<double>(integers[i].value)) : to_real<T>(integers[i]);
  };

  Results<T> y(x.size());
  if (is_low_bit(to)) {
    const Narrowing narrow{LowBitFloat::of(to), op.saturate, op.round_mode};
    for (size_t i = 0; i < x.size(); ++i) y[i] = narrowed(converted(i), narrow);
    numbers.write(0, std::move(y));
    // ONNX's tables give the sign of a zero.
    for (int64_t i = 0; dtypes::float8s.contains(to) && i < call.values[0].size(); ++i) {
      if (call.values[0].real(i) == 0) call.rests_on(0, i, Basis::input_returned);
    }
    return;
  }

  // ONNX asks for an infinity. Within one step of the largest number, that depends on the rounding.
  const T beyond(highest_float(to) * (1 + 0x1p-7));
  for (size_t i = 0; i < x.size(); ++i) {
    const T value = converted(i);
    y[i] = greater(value, beyond) == Truth::yes    ? T(infinity)
           : greater(-beyond, value) == Truth::yes ? T(-infinity)
                                                   : value;
  }
  numbers.write(0, std::move(y));
  for (int64_t i = 0; size_of(to) == 2 && i < call.values[0].size(); ++i) {
    if (call.outputs[0].real(i) != call.values[0].real(i)) call.rests_on(0, i, Basis::cast_rounds_to_nearest);
  }
}

// A tie may go to the even neighbour, or away from 0.
template <class T>
T rounded_to_nearest(const T& x) {
  const T even = round_half_even(x);
  const double away = std::round(value_of(x));
  return std::isfinite(away) && away != value_of(even) ? either(even, T(away)) : even;
}

template <class T>
void cast(const ops::Cast& op, Call& call, Numbers<T>& numbers) {
  const DType to = call.node.output().dtype;
  if constexpr (is_real<T>) {
    if (is_float(to)) return cast_to_float(op, call, numbers);
  }
  const bool rounds = is_real<T> && is_low_bit(to) && call.takes_alternative(Convention::cast_low_bit_integer);
  std::vector<Integer> y;
  for (const T& x : numbers.read(0)) {
    if (to == DType::boolean) {
      const Integer is_zero = Integer::of(equal(x, T{}));
      y.emplace_back(1 - is_zero.value, is_zero.defined);
    } else if constexpr (is_real<T>) {
      if (trunc(value_of(x)) != value_of(x) && !is_low_bit(to)) call.rests_on(0, std::ssize(y), Basis::cast_truncates);
      y.push_back(to_integer(rounds ? rounded_to_nearest(x) : trunc(x)).within(to));
    } else {
      y.push_back(x.wrapped_to(to));
    }
  }
  call.write(0, std::move(y));
}

template <class T>
void add_unary(ArithmeticKernels<T>& table) {
  table.add(unary<T>);
  table.add(cast<T>);
  if constexpr (is_real<T>) table.add(classify<T>);
}

}  // namespace assay::reference
