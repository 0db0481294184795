#pragma once

#include "engine/op/operator.h"
#include "engine/tensor/permutation.h"

// Operators that repeat, regroup or blank the elements of their first input in a fixed pattern.
namespace assay::ops {

// Going through `shape` in row-major order, and reading the input at these strides, gives the output's elements.
struct StridedRead {
  Shape shape;
  Ints strides;
};

// Broadcasts with the given shape, in both directions.
struct Expand {
  StridedRead strided_read(const Operands& inputs) const;

  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
};

struct Tile {
  StridedRead strided_read(const Operands& inputs) const;

  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

struct DepthToSpace {
  // An input channel counts the row in the block, the column, then the output channel; or the output channel first.
  enum class Mode { channel_last, channel_first };
  int64_t block = 1;
  Mode mode = Mode::channel_last;
  Layout data_layout = Layout::channels_first;

  StridedRead strided_read(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// Undoes the DepthToSpace of the same mode.
struct SpaceToDepth {
  using Mode = DepthToSpace::Mode;
  int64_t block = 1;
  Mode mode = Mode::channel_last;
  Layout data_layout = Layout::channels_first;

  StridedRead strided_read(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

// Keeps the elements of each matrix on and above, or on and below, diagonal k. The rest are zero.
struct Trilu {
  enum Inputs : size_t { data, k };
  bool upper = true;

  const Schema& schema() const;
  void fields(Fields& f) { f("upper", upper); }
  TensorTypes infer(const Operands& inputs) const;
};

// For inference only: it drops nothing, and its mask is all true.
struct Dropout {
  enum Inputs : size_t { data, ratio, training_mode };
  enum Outputs : size_t { output, mask };
  std::optional<int64_t> seed;

  const Schema& schema() const;
  void fields(Fields& f) { f("seed", seed); }
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

}  // namespace assay::ops
