#pragma once

#include "engine/op/operator.h"
#include "engine/ops/activation.h"

namespace assay::ops {

// A function of one element, whose result has the same type.
struct Unary {
  enum class Function {
    // clang-format off
    relu, sigmoid, tanh,
    abs, neg, sign, floor, ceil, round, logical_not, bitwise_not,
    exp, log, sqrt, reciprocal, erf, sin, cos, tan, asin, acos, atan, sinh, cosh, asinh, acosh, atanh,
    log1p, expm1,
    elu, selu, celu, leaky_relu, thresholded_relu, shrink, hard_sigmoid, hard_swish, softplus, softsign, mish, gelu,
    // clang-format on
  };
  enum class Approximation { none, tanh };

  Function function = Function::relu;
  // Its attributes, if it has any. Selu's gamma is `beta`; Shrink's lambd and bias are `alpha` and `beta`.
  float alpha = 0;
  float beta = 0;
  Approximation approximation = Approximation::none;  // Of Gelu.

  static std::vector<Unary> family();
  size_t parameter_count() const;
  // The same function, if Conv and Gemm can fuse it.
  std::optional<Activation> as_activation() const;

  Unary defaults() const;
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// Tells which elements are NaN, or infinite.
struct Classify {
  enum class Function { is_nan, is_inf };
  Function function = Function::is_nan;
  bool detect_negative = true;
  bool detect_positive = true;

  static std::vector<Classify> family();

  Classify defaults() const { return {function}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// Cast, and CastLike, which takes the type of a second input. Floats become integers by truncation, and are undefined
// out of range; integers wrap.
struct Cast {
  enum class Function { cast, cast_like };
  enum class RoundMode { up, down, nearest };
  Function function = Function::cast;
  DType to = DType::f32;
  bool saturate = true;                  // Only 8-bit floats heed it.
  RoundMode round_mode = RoundMode::up;  // Only f8e8m0 heeds it.

  static std::vector<Cast> family();

  Cast defaults() const { return {function}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// The same bits, as another type of that width.
struct BitCast {
  DType to = DType::f32;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

}  // namespace assay::ops
