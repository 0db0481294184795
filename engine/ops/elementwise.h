#pragma once

#include "engine/ops/unary.h"

// Operators that combine the elements of several tensors, with NumPy's broadcasting.
namespace assay::ops {

// Integers wrap, and their quotient is truncated. Only Pow's second input may have another type than the result.
struct Binary {
  enum class Function {
    // clang-format off
    add, sub, mul, div, pow, mod, prelu,
    bit_shift, bitwise_and, bitwise_or, bitwise_xor, logical_and, logical_or, logical_xor,
    // clang-format on
  };
  enum class Direction { left, right };

  Function function = Function::add;
  bool fmod = false;                      // Mod takes the sign of the dividend, not that of the divisor.
  Direction direction = Direction::left;  // Of BitShift.
  // From opset 28, a shift by a negative count, or by the type's width or more, leaves only copies of the sign bit.
  // Before it, the result is undefined.
  bool defines_every_shift = false;

  static std::vector<Binary> family();

  Binary defaults() const { return {.function = function, .defines_every_shift = defines_every_shift}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
  Numerics numerics(const Operands& inputs) const;
};

inline constexpr Binary add{Binary::Function::add};
inline constexpr Binary sub{Binary::Function::sub};
inline constexpr Binary mul{Binary::Function::mul};
inline constexpr Binary div{Binary::Function::div};

// Every comparison with a NaN is false.
struct Compare {
  enum class Function { equal, greater, greater_or_equal, less, less_or_equal };
  Function function = Function::equal;

  static std::vector<Compare> family();

  Compare defaults() const { return {function}; }
  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// Of one or more tensors.
struct Variadic {
  enum class Function { sum, mean, max, min };
  Function function = Function::sum;

  static std::vector<Variadic> family();

  Variadic defaults() const { return {function}; }
  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

struct Where {
  enum Inputs : size_t { condition, x, y };

  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// min(max(x, low), high), so `high` wins where the bounds cross.
struct Clip {
  enum Inputs : size_t { x, low, high };

  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

}  // namespace assay::ops
