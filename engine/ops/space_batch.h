#pragma once

#include "engine/op/operator.h"
#include "engine/tensor/permutation.h"

namespace assay::ops {

// Pads each spatial axis, then moves the position within each block to the batch axis. The original batch index
// varies fastest, as in TensorFlow. The optional second input is the padding's value: a quantized tensor's zero point.
struct SpaceToBatchNd {
  enum Inputs : size_t { data, pad_value };
  Ints block_shape;
  Ints pads;  // (before, after) for each spatial axis in turn. Empty: none.
  Layout data_layout = Layout::channels_first;

  int64_t before(size_t spatial_axis) const { return pads.empty() ? 0 : pads[2 * spatial_axis]; }
  int64_t after(size_t spatial_axis) const { return pads.empty() ? 0 : pads[2 * spatial_axis + 1]; }

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// Undoes SpaceToBatchNd when its crops equal that one's pads.
struct BatchToSpaceNd {
  Ints block_shape;
  Ints crops;  // (before, after) for each spatial axis in turn. Empty: none.
  Layout data_layout = Layout::channels_first;

  int64_t before(size_t spatial_axis) const { return crops.empty() ? 0 : crops[2 * spatial_axis]; }
  int64_t after(size_t spatial_axis) const { return crops.empty() ? 0 : crops[2 * spatial_axis + 1]; }

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

}  // namespace assay::ops
