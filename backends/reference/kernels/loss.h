#pragma once

#include <utility>
#include "backends/reference/kernels/rows.h"
#include "engine/ops/loss.h"

namespace assay::reference {

template <class T>
void take_log_softmax(std::vector<T>& line) {
  T peak = nominal(line[0]);
  for (const T& x : line) peak = maximum(peak, nominal(x));
  Sum<T> sum;
  for (const T& x : line) sum.add(softmax_weight(x, value_of(peak)));
  // As in LogSoftmax, the second rounding is for the form that subtracts the peak first.
  const T shift = peak + log(sum.total());
  for (T& x : line) x = rounded_once(x - shift);
}

template <class T>
void loss(const ops::Loss& op, Call& call, Numbers<T>& numbers) {
  using Op = ops::Loss;
  const Shape& shape = call.inputs.shape(Op::scores);
  const DType dtype = call.inputs.dtype(Op::scores);
  const Elements<T> scores = numbers.read(Op::scores);
  const Elements<T> weights = numbers.read(Op::weights);
  const int64_t inner = extent_between(shape, 2, shape.size());
  Results<T> logarithms = copy_of<T>(scores);
  if (op.function == Op::Function::softmax_cross_entropy) {
    for (int64_t line = 0; line < std::ssize(scores) / std::max<int64_t>(shape[1], 1); ++line) {
      const int64_t first = line / inner * shape[1] * inner + line % inner;
      std::vector<T> classes = gathered<T>(scores, first, shape[1], inner);
      take_log_softmax(classes);
      for (int64_t c = 0; c < shape[1]; ++c) logarithms[first + c * inner] = classes[c];
    }
  }

  const Ints labels = call.values[Op::labels].integers();
  Results<T> losses(labels.size());
  Sum<T> total;
  Sum<T> total_weight;
  for (int64_t i = 0; i < std::ssize(labels); ++i) {
    if (labels[i] == op.ignore_index) continue;
    const T weight = weights.empty() ? T(1.0) : weights[labels[i]];
    const T logarithm =
        stored(std::as_const(logarithms)[(i / inner * shape[1] + labels[i]) * inner + i % inner], dtype);
    const T one_loss = stored(-logarithm * weight, dtype);
    losses[i] = one_loss;
    total.add(one_loss);
    total_weight.add(weight);
  }
  if (op.reduction == Op::Reduction::sum) losses = Results<T>(1, total.total());
  if (op.reduction == Op::Reduction::mean) {
    const T divisor = stored(total_weight.total(), dtype);
    // ONNX leaves the mean of nothing undefined.
    losses = Results<T>(1, value_of(divisor) == 0 ? undefined<T>() : stored(total.total(), dtype) / divisor);
  }
  numbers.write(Op::loss, std::move(losses));
  numbers.write(Op::log_probabilities, std::move(logarithms));
}

template <class T>
void add_loss(ArithmeticKernels<T>& table) {
  if constexpr (is_real<T>) table.add(loss<T>);
}

}  // namespace assay::reference
