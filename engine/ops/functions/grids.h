#pragma once

#include "engine/op/node.h"

// Operators that lay something out over extents which an input gives.
namespace assay::ops {

// Crops or pads with zeros around the centre. Of an odd difference, the larger half is at the end.
struct CenterCropPad {
  enum Inputs : size_t { data, extents };
  Ints axes;  // Empty for all.

  const Schema& schema() const;
  void fields(Fields& f) { f({"axes", Role::axes}, axes); }
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// Where a batch of affine maps takes each pixel of an image that spans -1 to 1. A point has the last axis first.
struct AffineGrid {
  enum Inputs : size_t { theta, size };
  bool align_corners = false;

  const Schema& schema() const;
  void fields(Fields& f) { f("align_corners", align_corners); }
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// HannWindow, HammingWindow and BlackmanWindow, which are computed in f32 whatever their type.
struct CosineWindow {
  enum class Function { hann, hamming, blackman };
  static constexpr float older_alpha = 25.0F / 46;
  static constexpr float older_beta = 21.0F / 46;
  Function function = Function::hann;
  DType dtype = DType::f32;
  bool is_periodic = true;
  // Of HammingWindow. Opset 29 made them attributes, with other defaults.
  float alpha = older_alpha;
  float beta = older_beta;

  static std::vector<CosineWindow> family();
  CosineWindow defaults() const { return {function}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

}  // namespace assay::ops
