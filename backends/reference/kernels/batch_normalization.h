#pragma once

#include "backends/reference/call.h"
#include "engine/ops/normalization.h"

namespace assay::reference {

// As x*s + (b - mean*s): the least accurate form in common use, so that the others fit into its budget.
template <class T>
void batch_normalization(const ops::BatchNormalization& op, Call& call, Numbers<T>& numbers) {
  using Op = ops::BatchNormalization;
  const Elements<T> x = numbers.read(Op::x);
  const Elements<T> scale = numbers.read(Op::scale);
  const Elements<T> bias = numbers.read(Op::bias);
  const Elements<T> mean = numbers.read(Op::mean);
  const Elements<T> variance = numbers.read(Op::variance);
  const DType dtype = call.inputs.dtype(Op::x);

  std::vector<T> factor(scale.size());
  std::vector<T> shift(scale.size());
  for (size_t c = 0; c < scale.size(); ++c) {
    factor[c] = stored(scale[c] / sqrt(variance[c] + epsilon_attribute<T>(op.epsilon)), dtype);
    shift[c] = stored(bias[c] - mean[c] * factor[c], dtype);
  }

  const Shape image = op.channels_first_shape(call.inputs.shape(Op::x));
  const int64_t run = op.data_layout == Layout::channels_last ? 1 : extent_between(image, 2, image.size());
  Results<T> y(x.size());
  for (size_t i = 0; i < x.size(); ++i) {
    const size_t c = i / run % scale.size();
    y[i] = x[i] * factor[c] + shift[c];
  }
  numbers.write(0, std::move(y));
}

template <class T>
void add_batch_normalization(ArithmeticKernels<T>& table) {
  if constexpr (is_real<T>) {
    table.add(batch_normalization<T>);
  }
}

}  // namespace assay::reference
