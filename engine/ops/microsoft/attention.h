#pragma once

#include "engine/ops/functions/attention_parts.h"

namespace assay::ops::microsoft {

// The attributes that Attention and MultiHeadAttention share.
struct HeadSettings {
  int64_t heads = 1;
  bool is_causal = false;
  float scale = 0;               // 0 stands for 1 / sqrt(head size).
  float padding_score = -10000;  // Added to the score of a key that the mask hides.

  void fields(Fields& f);
};

// Self-attention with its projection, whose columns are those of the queries, the keys and the values.
struct Attention {
  enum Inputs : size_t { x, weights, bias, mask, past, score_bias, past_length };
  enum Outputs : size_t { y, present };
  HeadSettings settings;
  Ints hidden_sizes;  // Empty: three equal parts.

  // Validates.
  AttentionSizes sizes(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

struct MultiHeadAttention {
  enum Inputs : size_t { query, key, value, bias, mask, score_bias, past_key, past_value, past_length, beams };
  enum Outputs : size_t { y, present_key, present_value };
  enum class Form {
    separate,     // Three tensors of [batch, tokens, heads * size].
    split_heads,  // The keys and values are [batch, heads, tokens, size], and have their bias already.
    packed_kv,    // `key` is [batch, tokens, heads, 2, size].
    packed_qkv,   // `query` is [batch, tokens, heads, 3, size].
  };
  HeadSettings settings;

  // Both validate.
  static Form form(const Operands& inputs);
  AttentionSizes sizes(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f) { settings.fields(f); }
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

}  // namespace assay::ops::microsoft
