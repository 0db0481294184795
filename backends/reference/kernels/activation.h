#pragma once

#include <optional>

#include "backends/reference/integer.h"
#include "engine/ops/activation.h"

namespace assay::reference {

template <class T>
T clamped(const T& x, double low, double high) {
  return minimum(maximum(x, T(low)), T(high));
}

// A constant that follows from attributes alone. Those are f32, so an f64 layer may have worked it out in f32.
template <class T>
T folded_in_f32(const T& constant) {
  return or_formula(constant, [&] { return rounded_from(constant, DType::f32); });
}

// Functions with a bend are written with relu, which needs no decision on which side an inexact x lies.
template <class T>
T leaky_relu(const T& x, const T& slope) {
  const T below = relu(-x);
  return equal(below, T{}) == Truth::yes ? relu(x) : relu(x) - slope * below;
}

template <class T>
T activate(const ops::Activation& activation, const T& x) {
  using Kind = ops::Activation::Kind;
  const T alpha(activation.alpha);
  const T beta(activation.beta);
  switch (activation.kind) {
    case Kind::sigmoid: return sigmoid(x);
    case Kind::tanh: return tanh(x);
    case Kind::relu: return relu(x);
    case Kind::affine: return alpha * x + beta;
    case Kind::leaky_relu: return leaky_relu(x, attribute<T>(activation.alpha, 0.01));
    case Kind::scaled_tanh: return alpha * tanh(beta * x);
    case Kind::hard_sigmoid: return clamped(attribute<T>(activation.alpha, 0.2) * x + beta, 0, 1);
    case Kind::elu: return greater(x, T{}) == Truth::yes ? x : relu(x) + alpha * (exp(-relu(-x)) - T(1.0));
    case Kind::softsign: return x / (T(1.0) + abs(x));
    case Kind::softplus: return softplus(x);
    case Kind::clip: return clamped(x, activation.alpha, activation.beta);
    case Kind::thresholded_relu: break;
  }
  return select(greater(x, alpha), x, T{});
}

template <class T>
T activate_if_fused(const std::optional<ops::Activation>& activation, const T& x) {
  if constexpr (is_real<T>) {
    return activation ? activate(*activation, x) : x;
  } else {
    if (!activation) return x;
    return activation->kind == ops::Activation::Kind::relu ? relu(x) : clamped(x, activation->alpha, activation->beta);
  }
}

}  // namespace assay::reference
