#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/op/operator.h"
#include "engine/tensor/permutation.h"

namespace assay {

// Layout inference holds each tensor in an *order*: physical = transposed(logical, order).
// In a LayoutChoice, an empty order stands for the logical one.

struct LayoutQuery {
  Operands inputs;                            // With their logical shapes.
  std::vector<Permutation> held;              // The order in which each input arrives, at its full rank.
  Layout preferred = Layout::channels_first;  // By the layer's backend.

  // The order of the first input of that rank that is not a constant; if there is none, the logical order.
  Permutation common_order(size_t rank) const;
};

// An operator's answer. It starts as "this operator, everything in logical order".
struct LayoutChoice {
  // What to run on the physical tensors. None: output 0 is input 0 itself.
  std::optional<Operator> op;
  // The order in which each input is needed. One that is longer than the input's rank adds leading 1s first.
  std::vector<Permutation> inputs;
  // Constants that take the place of inputs, or fill absent ones: lists of axes, for example.
  std::map<size_t, Tensor> replaced_inputs;
  std::vector<Permutation> outputs;

  // Takes input 0 as it comes, and gives every output its order.
  void follow_first_input(const LayoutQuery& query);
  // Brings every input to a common order of the highest rank among them.
  void follow_broadcast(const LayoutQuery& query);
  // Brings input 0, an image in `own` layout, and every output to the preferred one.
  void use_preferred_layout(const LayoutQuery& query, Layout own);
};

// Where a logical axis, which may be negative, lies in a tensor held in `order`.
int64_t physical_axis(int64_t axis, const Permutation& order);
Ints physical_axes(const Ints& axes, const Permutation& order);

// The rule of an operator that works on images and keeps their layout in `data_layout`.
template <class Op>
void lay_out_image_op(Op op, const LayoutQuery& query, LayoutChoice& choice) {
  choice.use_preferred_layout(query, op.data_layout);
  op.data_layout = query.preferred;
  choice.op = std::move(op);
}

// The rule of an operator that works along `axis` in any order.
template <class Op>
void lay_out_axis_op(Op op, const LayoutQuery& query, LayoutChoice& choice) {
  choice.follow_first_input(query);
  op.axis = physical_axis(op.axis, query.held[0]);
  choice.op = std::move(op);
}

}  // namespace assay
