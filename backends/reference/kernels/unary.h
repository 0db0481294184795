#pragma once

#include <cfloat>
#include <numbers>

#include "backends/reference/call.h"
#include "backends/reference/kernels/activation.h"
#include "engine/ops/unary.h"

namespace assay::reference {

inline double highest_float(DType dtype) {
  return dtype == DType::f16 ? 65504 : dtype == DType::bf16 ? 0x1.fep127 : dtype == DType::f32 ? FLT_MAX : DBL_MAX;
}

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

template <class T>
T composite_activation(const ops::Unary& op, const T& x, DType dtype) {
  using Function = ops::Unary::Function;
  const T alpha(op.alpha);
  switch (op.function) {
    // As gamma * (alpha * exp(x) - alpha), whose first product is rounded before anything cancels.
    case Function::selu: {
      const T scale = attribute<T>(op.alpha, 1.6732);  // These two are the defaults before opset 6.
      const T gamma = attribute<T>(op.beta, 1.0507);
      return gamma * (greater(x, T{}) == Truth::yes ? x : relu(x) + (scale * exp(-relu(-x)) - scale));
    }
    case Function::celu: return greater(x, T{}) == Truth::yes ? x : relu(x) + alpha * (exp(-relu(-x) / alpha) - T(1.0));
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
    case Function::reciprocal: return T(1.0) / x;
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
    return {op.function == Function::logical_not ? 1 - x.value : ~x.value, x.defined};
  }
}

template <class T>
void unary(const ops::Unary& op, Call& call, Numbers<T>& numbers) {
  const std::span<const T> x = numbers.read(0);
  const std::optional<ops::Activation> activation = op.as_activation();
  const bool is_activation = op.function >= ops::Unary::Function::elu;
  std::vector<T> y(x.size());
  for (size_t i = 0; i < x.size(); ++i) {
    y[i] = activation ? activate_if_fused(activation, x[i]) : apply(op, x[i], call.inputs.dtype(0));
    const bool makes_nan = is_activation && is_nan(y[i]) && !is_nan(x[i]);
    if (makes_nan && call.takes_alternative(Convention::activation_infinity)) y[i] = undefined<T>();
  }
  numbers.write(0, std::move(y));
}

template <class T>
void classify(const ops::Classify& op, Call& call, Numbers<T>& numbers) {
  std::vector<Integer> y;
  for (const T& x : numbers.read(0)) {
    const double value = value_of(x);
    const bool is_detected = op.function == ops::Classify::Function::is_nan
                                 ? std::isnan(value)
                                 : std::isinf(value) && (value < 0 ? op.detect_negative : op.detect_positive);
    // Only a value that is lost may be of another class.
    const bool is_known = is_certain(x) || greater(T(infinity), x) == Truth::yes;
    y.emplace_back(is_detected ? 1 : 0, is_known);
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
void cast_to_float(Call& call, Numbers<T>& numbers) {
  const DType to = call.node.output().dtype;
  std::vector<T> y;
  if (is_float(call.inputs.dtype(0))) {
    y.assign(numbers.read(0).begin(), numbers.read(0).end());
  } else {
    for (const Integer x : call.read(0)) {
      y.push_back(to == DType::f64 && x.defined ? T(static_cast<double>(x.value)) : to_real<T>(x));
    }
  }
  // ONNX asks for an infinity. Within one step of the largest number, that depends on the rounding.
  const T beyond(highest_float(to) * (1 + 0x1p-7));
  for (T& value : y) {
    if (greater(abs(value), beyond) == Truth::yes) value = T(std::copysign(infinity, value_of(value)));
  }
  numbers.write(0, std::move(y));
}

template <class T>
void cast(const ops::Cast& /*op*/, Call& call, Numbers<T>& numbers) {
  const DType to = call.node.output().dtype;
  if constexpr (is_real<T>) {
    if (is_float(to)) return cast_to_float(call, numbers);
  }
  std::vector<Integer> y;
  for (const T& x : numbers.read(0)) {
    if (to == DType::boolean) {
      const Integer is_zero = Integer::of(equal(x, T{}));
      y.emplace_back(1 - is_zero.value, is_zero.defined);
    } else if constexpr (is_real<T>) {
      y.push_back(to_integer(trunc(x)).within(to));
    } else {
      y.push_back(x);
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
