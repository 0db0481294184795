#pragma once

#include "engine/op/node.h"
#include "engine/ops/conv.h"

namespace assay::ops {

// ConvInteger, MatMulInteger, QLinearConv and QLinearMatMul. Each takes the zero points off two 8-bit operands, so
// padding counts as the zero point, and sums their products in i32. The last two then quantize
// sums * a_scale * b_scale to the output's scale and zero point.
struct QuantizedProduct {
  enum class Function { conv_integer, matmul_integer, qlinear_conv, qlinear_matmul };
  Function function = Function::conv_integer;
  Conv conv;  // The attributes of the two convolutions.

  // Where each input is. One that the operator lacks lies past the end, so it is absent.
  struct Ports {
    size_t a, a_scale, a_zero_point, b, b_scale, b_zero_point, y_scale, y_zero_point, bias;
  };
  Ports ports() const;
  bool is_conv() const { return function == Function::conv_integer || function == Function::qlinear_conv; }
  bool requantizes() const { return function >= Function::qlinear_conv; }

  struct Parts {
    Node sums;  // A Conv or a MatMul, with inputs and an output of `dtype`.
    // The shapes in which the zero points broadcast to their operands, and the scales to the output.
    Shape a_zero_point;
    Shape b_zero_point;
    Shape a_scale;
    Shape b_scale;
  };
  // Validates.
  Parts parts(const Operands& inputs, DType dtype = DType::i32) const;

  static std::vector<QuantizedProduct> family();
  QuantizedProduct defaults() const { return {function}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

}  // namespace assay::ops
