#pragma once

#include "conformance/case/case.h"
#include "reports/grade.h"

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
  // These need a looser grade than `standard`, and so does a function_error past 1.
  bool is_native_16 = false;         // A 16-bit layer rounds to its type after every operation.
  bool uses_other_formulas = false;  // And transforms.

  // What none may.
  enum class Rounding { half_even, half_away, toward_zero };
  bool accumulates_in_f16 = false;
  bool has_tf32_operands = false;
  bool divides_exponentials = false;  // For sigmoid and tanh.
  bool drops_nan = false;             // In a maximum whose first operand it is.
  Rounding rounding = Rounding::half_even;
};

// A typical way of computing at a grade that is looser than `standard`.
Style style_of(reports::Grade grade);

// reference::compute() at `standard`, and otherwise in the style of the grade.
Tensors compute_at(reports::Grade grade, const Node& node, Tensors inputs);

// reference::compute() in that style.
Tensors emulate(const Style& style, const Node& node, Tensors inputs);

}  // namespace assay::audit
