#pragma once

#include <map>
#include <utility>

#include "backends/reference/kernels/elementwise.h"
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
T mean_rounding_down(const Sum<T>& sum, int64_t count) {
  if constexpr (is_real<T>) {
    return sum.mean(count);
  } else {
    const Integer total = sum.total();
    return {total.value / count - (total.value % count < 0 ? 1 : 0), total.defined};
  }
}

// ONNX converts a mean to the tensor's type only after the division.
template <class T>
void average_updates(const ops::Scatter& op, const Ints& positions, Numbers<T>& numbers) {
  const Elements<T> data = numbers.read(op.data);
  const Elements<T> updates = numbers.read(op.updates);
  std::map<int64_t, std::pair<Sum<T>, int64_t>> groups;
  for (size_t i = 0; i < positions.size(); ++i) {
    auto& [sum, count] = groups[positions[i]];
    sum.add(updates[i]);
    ++count;
  }
  Results<T> y = copy_of<T>(data);
  for (auto& [position, group] : groups) {
    group.first.add(data[position]);
    y[position] = mean_rounding_down(group.first, group.second + 1);
  }
  numbers.write(0, std::move(y));
}

template <class T>
void reduce_updates(const ops::Scatter& op, const Ints& positions, DType dtype, Numbers<T>& numbers) {
  const Elements<T> data = numbers.read(op.data);
  const Elements<T> updates = numbers.read(op.updates);
  Results<T> y = copy_of<T>(data);
  // Atomic additions come in any order, and each stores its result.
  if (op.reduction == ops::Scatter::Reduction::plus) {
    std::map<int64_t, Ints> sources;
    for (int64_t i = 0; i < std::ssize(positions); ++i) sources[positions[i]].push_back(i);
    std::vector<T> added;
    for (const auto& [position, own] : sources) {
      added.clear();
      for (const int64_t i : own) added.push_back(updates[i]);
      added.push_back(data[position]);
      y[position] = sum_of_tensors(added, dtype).total();
    }
  } else {
    for (size_t i = 0; i < positions.size(); ++i) {
      T held = reduced(op.reduction, std::as_const(y)[positions[i]], updates[i]);
      if constexpr (is_real<T>) held = stored(held, dtype);
      y[positions[i]] = held;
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
  } else if (op.reduction == ops::Scatter::Reduction::mean) {
    average_updates(op, positions, numbers);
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
