#pragma once

#include "conformance/case/case.h"

namespace assay::audit {

// How an emulated backend does its arithmetic: in f32, or in f64 where the layer is.
struct Style {
  enum class Order { forward, backward, lanes, pairwise, rising, falling };

  // What any correct backend may do.
  Order order = Order::forward;  // Of the terms of a sum. The last two go by value.
  bool fuses_multiply_add = false;
  bool flushes_to_zero = false;
  bool multiplies_by_reciprocal = false;
  bool scales_each_term = false;      // In place of one factor or divisor after the sum.
  bool stores_intermediates = false;  // In 16 bits, where the tensors have 16 bits.
  double function_error = 0;          // As a share of each elementary function's allowance, with its sign.

  // What none may.
  enum class Rounding { half_even, half_away, toward_zero };
  bool accumulates_in_f16 = false;
  bool has_tf32_operands = false;
  bool divides_exponentials = false;  // For sigmoid and tanh.
  bool drops_nan = false;             // In a maximum whose first operand it is.
  Rounding rounding = Rounding::half_even;
};

// reference::compute() in that style.
Tensors emulate(const Style& style, const Node& node, Tensors inputs);

}  // namespace assay::audit
