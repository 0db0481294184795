#pragma once

#include "engine/op/node.h"

namespace assay::ops::microsoft {

// A.transpose(W) + bias, for weights [N, K] that are quantized in blocks along K and packed from the low bits up.
struct MatMulNBits {
  enum Inputs : size_t { a, codes, scales, zero_points, block_indices, bias };
  int64_t depth = 1;    // K
  int64_t columns = 1;  // N
  int64_t block_size = 16;
  int64_t bits = 4;
  // How coarsely a backend may take A: as it is with 0 or 1, then in f16, in bf16, or in i8 with a scale for each
  // block.
  int64_t accuracy_level = 0;

  int64_t blocks() const { return ceil_div(depth, block_size); }
  Shape codes_shape() const { return {columns, blocks(), block_size / 8 * bits}; }
  Shape packed_zero_points_shape() const { return {columns, ceil_div(blocks() * bits, 8)}; }

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

}  // namespace assay::ops::microsoft
