#pragma once

#include "engine/op/node.h"
#include "engine/ops/unary.h"

// Gated units and the mixture of experts: what a transformer has between its attention layers.
namespace assay::ops {

// Swish(A) * B
struct SwiGLU {
  float alpha = 1;

  const Schema& schema() const;
  void fields(Fields& f) { f("alpha", alpha); }
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// Gelu(A) * B
struct GeGLU {
  Unary gelu{Unary::Function::gelu};

  const Schema& schema() const;
  void fields(Fields& f) { gelu.fields(f); }
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// Multiplies each row of [M, K] by the matrices that its row of [M, S] indices picks among [G, K, N].
struct GroupedMatMul {
  enum Inputs : size_t { x, weights, groups, bias };
  int64_t transpose_b = 0;  // Any other number than 0 stands for true.

  const Schema& schema() const;
  void fields(Fields& f) { f("transB", transpose_b); }
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

}  // namespace assay::ops
