#pragma once

#include "engine/ops/functions/attention_parts.h"

namespace assay::ops {

// Scaled dot-product attention. Q, K and V are [batch, heads, tokens, size], or all [batch, tokens, heads * size].
struct Attention {
  enum Inputs : size_t { q, k, v, mask, past_key, past_value, lengths };
  enum Outputs : size_t { y, present_key, present_value, scores };
  bool is_causal = false;
  std::optional<int64_t> query_heads;
  std::optional<int64_t> key_heads;
  std::optional<float> scale;
  float softcap = 0;
  std::optional<int64_t> softmax_precision;  // ONNX's number for a float type.
  int64_t scores_mode = 0;  // The last output is: 0 the scaled product, 1 that capped, 2 that masked, 3 its softmax.
  int64_t left_window = -1;
  int64_t right_window = -1;

  // Validates.
  AttentionSizes sizes(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// X is [batch, heads, tokens, size] or [batch, tokens, heads * size].
struct RotaryEmbedding {
  enum Inputs : size_t { x, cos, sin, positions };
  bool is_interleaved = false;
  std::optional<int64_t> heads;
  int64_t rotated = 0;  // How many elements of each head. 0 stands for all.

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// Writes an update into a cache along an axis, from a position that each batch item has for itself.
struct TensorScatter {
  enum class Mode { linear, circular };
  enum Inputs : size_t { cache, update, starts };
  int64_t axis = -2;
  Mode mode = Mode::linear;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

}  // namespace assay::ops
