#pragma once

#include <map>

#include "backends/reference/kernels/indexing.h"

namespace assay::reference {

template <class T>
T reduced(ops::Scatter::Reduction reduction, const T& held, const T& update) {
  using Reduction = ops::Scatter::Reduction;
  if (reduction == Reduction::plus) return held + update;
  if (reduction == Reduction::times) return held * update;
  return reduction == Reduction::larger ? maximum(held, update) : minimum(held, update);
}

template <class T>
void reduce_updates(const ops::Scatter& op, const Ints& positions, DType dtype, Numbers<T>& numbers) {
  const std::span<const T> data = numbers.read(op.data);
  const std::span<const T> updates = numbers.read(op.updates);
  std::vector<T> y(data.begin(), data.end());
  // Atomic additions come in any order. For 16-bit types the larger error is that of storing each result.
  if (op.reduction == ops::Scatter::Reduction::plus && size_of(dtype) > 2) {
    std::map<int64_t, Sum<T>> sums;
    for (size_t i = 0; i < positions.size(); ++i) sums[positions[i]].add(updates[i]);
    for (auto& [position, sum] : sums) {
      sum.add(y[position]);
      y[position] = sum.total();
    }
  } else {
    for (size_t i = 0; i < positions.size(); ++i) {
      T& held = y[positions[i]];
      held = reduced(op.reduction, held, updates[i]);
      if constexpr (is_real<T>) held = stored(held, dtype);
    }
  }
  numbers.write(0, std::move(y));
}

template <class T>
void scatter(const ops::Scatter& op, Call& call, Numbers<T>& numbers) {
  const Ints positions = scatter_positions(op, call);
  if (op.reduction == ops::Scatter::Reduction::none) {
    call.copy(0, 0, op.data, 0, call.node.output().size());
    for (int64_t i = 0; i < std::ssize(positions); ++i) call.copy(0, positions[i], op.updates, i, 1);
  } else {
    reduce_updates(op, positions, call.node.output().dtype, numbers);
  }
  leave_contested_places(op, positions, call);
}

template <class T>
void add_scatter(ArithmeticKernels<T>& table) {
  table.add(scatter<T>);
}

}  // namespace assay::reference
