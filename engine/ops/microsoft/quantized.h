#pragma once

#include "engine/op/node.h"
#include "engine/ops/matmul.h"
#include "engine/ops/pool.h"

// Layers on 8-bit tensors. The direction in which a tie rounds is not documented, so either is right.
namespace assay::ops::microsoft {

// A layer between dequantizing and quantizing. Each operand is three inputs: its codes, its scale and its zero point.
// The result's scale and zero point come last.
struct QLinear {
  enum class Function { add, mul, where, sigmoid, leaky_relu, softmax, average_pool, global_average_pool };
  Function function = Function::add;
  float alpha = 0.01F;  // Of LeakyRelu.
  int64_t axis = -1;    // Of Softmax. Before that operator's opset 13, it takes in all later axes.
  int64_t opset = 13;
  AveragePool pool;
  bool channels_last = false;

  // Where's condition comes before its operands.
  size_t first_operand() const { return function == Function::where ? 1 : 0; }
  size_t operand_count() const { return function <= Function::where ? 2 : 1; }

  static std::vector<QLinear> family();
  QLinear defaults() const { return {function}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// A product of 8-bit matrices that is summed in i32 and then scaled. B may have a scale for each column.
// DynamicQuantizeMatMul first quantizes its A, and QGemm may quantize its result.
struct ScaledProduct {
  enum class Function { qgemm, integer_to_float, dynamic };
  Function function = Function::qgemm;
  Gemm gemm;  // QGemm's alpha and transpositions.

  // Where each input is. One that the operator lacks lies past the end, so it is absent.
  struct Ports {
    size_t a_scale, a_zero_point, b, b_scale, b_zero_point, bias, y_scale, y_zero_point;
  };
  Ports ports() const;

  static std::vector<ScaledProduct> family();
  ScaledProduct defaults() const { return {function}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

}  // namespace assay::ops::microsoft
