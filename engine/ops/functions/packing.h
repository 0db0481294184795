#pragma once

#include "engine/op/node.h"

namespace assay::ops {

// How codes lie in words along an axis. Each group of codes is one number in that radix, and the numbers follow each
// other bit by bit. The least significant comes first throughout. `bits` is short for a radix of 2^bits in groups of 1.
struct Packing {
  int64_t axis = -1;
  std::optional<int64_t> bits;
  std::optional<int64_t> radix;
  std::optional<int64_t> group_size;

  struct Groups {
    int64_t radix;
    int64_t size;
    int64_t numbers;  // radix ^ size
    int64_t width;    // In bits.

    int64_t words_for(int64_t codes, DType word) const;
  };
  // Validates.
  Groups groups() const;
  void fields(Fields& f);
};

struct Pack {
  Packing packing;
  DType word = DType::u8;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

struct Unpack {
  enum Inputs : size_t { words, count };
  Packing packing;

  const Schema& schema() const;
  void fields(Fields& f) { packing.fields(f); }
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

}  // namespace assay::ops
