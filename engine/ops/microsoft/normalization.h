#pragma once

#include "engine/op/node.h"

namespace assay::ops::microsoft {

// RMSNormalization under its earlier name, which ONNX Runtime keeps in ONNX's own domain.
struct SimplifiedLayerNormalization {
  enum Outputs : size_t { y, inverse_deviation };
  int64_t axis = -1;
  float epsilon = 1e-5F;
  DType stash_type = DType::f32;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// Normalizes input + skip + bias over the last axis. The simplified form neither centres nor has a beta.
struct SkipNormalization {
  enum class Function { layer, simplified };
  enum Inputs : size_t { x, skip, gamma, beta };
  enum Outputs : size_t { y, mean, inverse_deviation, sum };
  Function function = Function::layer;
  float epsilon = 1e-12F;

  size_t bias() const { return function == Function::layer ? beta + 1 : beta; }

  static std::vector<SkipNormalization> family();
  SkipNormalization defaults() const { return {function}; }
  const Schema& schema() const;
  void fields(Fields& f) { f("epsilon", epsilon); }
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// BERT's first layer: the normalized sum of each token's embeddings, and how many tokens each row of the mask has.
struct EmbedLayerNormalization {
  enum Inputs : size_t { word_ids, segment_ids, words, places, segments, gamma, beta, mask, position_ids };
  enum Outputs : size_t { y, lengths, sum };
  float epsilon = 1e-12F;
  int64_t mask_index_type = 1;  // It serves only ONNX Runtime's inference of shapes.

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

}  // namespace assay::ops::microsoft
