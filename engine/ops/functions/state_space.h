#pragma once

#include "engine/op/node.h"

// Layers that carry a state of fixed size from one call to the next.
namespace assay::ops {

// A depthwise convolution of [batch, channels, steps] that looks only backwards, into the state where it must.
struct CausalConvWithState {
  enum class Gate { none, silu, swish };
  enum Inputs : size_t { x, weights, bias, past };
  Gate activation = Gate::none;
  int64_t dilation = 1;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// Each head keeps a matrix. A token may let it decay, adds its key times its value, and reads it with its query.
// The delta rules first take from the value what the matrix already gives for that key.
struct LinearAttention {
  enum class Update { linear, gated, delta, gated_delta };
  enum Inputs : size_t { query, key, value, past, decay, beta };
  enum Outputs : size_t { y, present, states };
  int64_t query_heads = 1;
  int64_t key_heads = 1;
  int64_t value_heads = 0;  // 0 stands for key_heads.
  Update update = Update::gated_delta;
  float scale = 0;          // 0 stands for 1 / sqrt(the size of a key).
  int64_t chunk_size = 64;  // A hint.

  bool has_decay() const { return update == Update::gated || update == Update::gated_delta; }
  bool has_beta() const { return update == Update::delta || update == Update::gated_delta; }
  int64_t state_heads() const { return value_heads > 0 ? value_heads : key_heads; }
  int64_t output_heads() const { return value_heads > 0 ? value_heads : query_heads; }

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

}  // namespace assay::ops
