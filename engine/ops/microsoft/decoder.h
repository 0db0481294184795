#pragma once

#include "engine/ops/functions/attention_parts.h"

// The attention of decoders, with its rotary positions.
namespace assay::ops::microsoft {

// The cache is a buffer in which each batch item has its own length. The new keys and values are written to the end of
// that length. The rows after it are unspecified, and so are the results for queries that are padding.
struct GroupQueryAttention {
  enum Inputs : size_t {
    // clang-format off
    query, key, value, past_key, past_value, last_positions, total_length, cos, sin, positions, score_bias, sinks,
    key_scale, value_scale, query_norm, key_norm, query_lengths,
    // clang-format on
  };
  enum Outputs : size_t { y, present_key, present_value };
  int64_t query_heads = 1;
  int64_t key_heads = 1;
  bool is_causal = true;
  float scale = 0;  // 0 stands for 1 / sqrt(head size).
  float softcap = 0;
  int64_t window = -1;  // If positive, how many keys a query sees, with its own.
  bool rotates = false;
  bool is_interleaved = false;
  int64_t smooth_softmax = -1;  // With 1, every head has a sink of 0.

  // Validates. `past_keys` is the extent of the past buffer.
  AttentionSizes sizes(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// As ONNX's, but the positions may also be one number, which is that of the first token.
struct RotaryEmbedding {
  enum Inputs : size_t { x, positions, cos, sin };
  bool is_interleaved = false;
  int64_t heads = 0;    // With 0, the size of a head follows from the cosines.
  int64_t rotated = 0;  // How many elements of each head. 0 stands for all.

  // Validates.
  int64_t head_size(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

}  // namespace assay::ops::microsoft
