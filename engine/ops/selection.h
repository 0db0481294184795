#pragma once

#include "engine/op/operator.h"

// Operators that select elements by their values, so that the size of an output depends on the data.
namespace assay::ops {

// As ONNX says, and unlike NumPy, a scalar has coordinates of length 0.
struct NonZero {
  // Of the elements that are not zero, in the flattened input. A NaN is not zero.
  static Ints positions(const Tensor& x);

  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
  Numerics numerics(const Operands& inputs) const;
};

// Without an axis, it works on the flattened input. The condition may be shorter than the axis.
struct Compress {
  enum Inputs : size_t { input, condition };
  std::optional<int64_t> axis;

  const Schema& schema() const;
  void fields(Fields& f) { f({"axis", Role::axis}, axis); }
  TensorTypes infer(const Operands& inputs) const;
  NodeBuilder::Slots expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const;
};

// Of the slices along an axis, which are ordered by their elements in row-major order, or of single elements.
struct Unique {
  enum Outputs : size_t { y, indices, inverse_indices, counts };
  std::optional<int64_t> axis;
  bool sorted = true;

  struct Groups {
    Shape shape;  // Of the input, as [outer, slices, inner].
    Ints firsts;  // For each group of equal slices, the first one.
    Ints counts;
    Ints of_slice;
  };
  Groups groups(const Tensor& x) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  Numerics numerics(const Operands& inputs) const;
};

// A box needs a score above the threshold. Of equal scores, the lower index comes first.
struct NonMaxSuppression {
  enum Inputs : size_t { boxes, scores, most_boxes, iou_threshold, score_threshold };
  bool center_point_box = false;

  struct Selection {
    Ints indices;  // The batch, class and box of each one.
    bool has_close_call = false;
  };
  Selection select(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f) { f("center_point_box", center_point_box); }
  TensorTypes infer(const Operands& inputs) const;
  Numerics numerics(const Operands& inputs) const { return {.has_open_choice = select(inputs).has_close_call}; }
};

}  // namespace assay::ops
