#pragma once

#include "engine/op/operator.h"

namespace assay::ops {

// Reverses the first lengths[b] steps of each batch item, and leaves the rest in place.
struct ReverseSequence {
  enum Inputs : size_t { data, lengths };
  int64_t batch_axis = 1;
  int64_t time_axis = 0;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
};

// Shared with the recurrent operators.
inline constexpr Rule lengths_shape{"lengths_shape", "There is one length for each batch item"};
inline constexpr Rule lengths_range{"lengths_range", "Each length lies between 0 and the number of steps",
                                    OpenRule{"ONNX does not say what a length outside the sequence means"}};
void require_lengths_within(const Tensor& lengths, int64_t steps);

}  // namespace assay::ops
