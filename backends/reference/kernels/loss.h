#pragma once

#include "backends/reference/kernels/rows.h"
#include "engine/ops/loss.h"

namespace assay::reference {

// In place, of `count` values that lie `stride` apart.
template <class T>
void take_log_softmax(T* line, int64_t count, int64_t stride) {
  T peak = nominal(line[0]);
  for (int64_t i = 0; i < count; ++i) peak = maximum(peak, nominal(line[i * stride]));
  Sum<T> sum;
  for (int64_t i = 0; i < count; ++i) sum.add(softmax_weight(line[i * stride], value_of(peak)));
  // As in LogSoftmax, the second rounding is for the form that subtracts the peak first.
  const T shift = peak + log(sum.total());
  for (int64_t i = 0; i < count; ++i) line[i * stride] = rounded_once(line[i * stride] - shift);
}

template <class T>
void loss(const ops::Loss& op, Call& call, Numbers<T>& numbers) {
  using Op = ops::Loss;
  const Shape& shape = call.inputs.shape(Op::scores);
  const DType dtype = call.inputs.dtype(Op::scores);
  const std::span<const T> scores = numbers.read(Op::scores);
  const std::span<const T> weights = numbers.read(Op::weights);
  const int64_t inner = extent_between(shape, 2, shape.size());
  std::vector<T> logarithms(scores.begin(), scores.end());
  if (op.function == Op::Function::softmax_cross_entropy) {
    for (int64_t line = 0; line < std::ssize(scores) / std::max<int64_t>(shape[1], 1); ++line) {
      take_log_softmax(&logarithms[line / inner * shape[1] * inner + line % inner], shape[1], inner);
    }
  }

  const Ints labels = call.values[Op::labels].integers();
  std::vector<T> losses(labels.size());
  Sum<T> total;
  Sum<T> total_weight;
  for (int64_t i = 0; i < std::ssize(labels); ++i) {
    if (labels[i] == op.ignore_index) continue;
    const T weight = weights.empty() ? T(1.0) : weights[labels[i]];
    const T logarithm = stored(logarithms[(i / inner * shape[1] + labels[i]) * inner + i % inner], dtype);
    losses[i] = stored(-logarithm * weight, dtype);
    total.add(losses[i]);
    total_weight.add(weight);
  }
  if (op.reduction == Op::Reduction::sum) losses = {total.total()};
  if (op.reduction == Op::Reduction::mean) {
    const T divisor = stored(total_weight.total(), dtype);
    // ONNX leaves the mean of nothing undefined.
    losses = {value_of(divisor) == 0 ? undefined<T>() : stored(total.total(), dtype) / divisor};
  }
  numbers.write(Op::loss, std::move(losses));
  numbers.write(Op::log_probabilities, std::move(logarithms));
}

template <class T>
void add_loss(ArithmeticKernels<T>& table) {
  if constexpr (is_real<T>) table.add(loss<T>);
}

}  // namespace assay::reference
