#pragma once

#include "engine/op/operator.h"
#include "engine/ops/activation.h"

namespace assay::ops {

struct Unary {
  enum class Function { relu, sigmoid, tanh };
  Function function = Function::relu;

  static std::vector<Unary> family();
  // The same function, if Conv and Gemm can fuse it.
  std::optional<Activation> as_activation() const;

  Unary defaults() const { return {function}; }
  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// With NumPy's broadcasting. Integers wrap, and their quotient is truncated.
struct Binary {
  enum class Function { add, sub, mul, div };
  Function function = Function::add;

  static std::vector<Binary> family();

  Binary defaults() const { return {function}; }
  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

inline constexpr Binary add{Binary::Function::add};
inline constexpr Binary sub{Binary::Function::sub};
inline constexpr Binary mul{Binary::Function::mul};
inline constexpr Binary div{Binary::Function::div};

// min(max(x, low), high), so `high` wins where the bounds cross.
struct Clip {
  enum Inputs : size_t { x, low, high };

  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

}  // namespace assay::ops
