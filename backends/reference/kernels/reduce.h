#pragma once

#include "backends/reference/call.h"
#include "engine/ops/reduce.h"

namespace assay::reference {

template <class T>
T lowest(DType dtype) {
  if constexpr (is_real<T>) {
    return T(-std::numeric_limits<double>::infinity());
  } else {
    return Integer::lowest(dtype);
  }
}

// Over the elements first[offset], for each of the offsets.
template <class T>
T reduce_group(ops::Reduce::Function function, const T* first, const Ints& offsets, DType dtype) {
  using Function = ops::Reduce::Function;
  if (function == Function::max) {
    T best = lowest<T>(dtype);
    for (const int64_t offset : offsets) best = maximum(best, first[offset]);
    return best;
  }
  Sum<T> sum;
  for (const int64_t offset : offsets) sum.add(first[offset]);
  if (function == Function::sum) return sum.total();
  return offsets.empty() ? undefined<T>() : sum.mean(std::ssize(offsets));
}

template <class T>
void reduce(const ops::Reduce& op, Call& call, Numbers<T>& numbers) {
  const std::span<const T> x = numbers.read(0);
  const Shape& shape = call.inputs.shape(0);
  const Ints strides = row_major_strides(shape);

  Shape group(shape.size(), 1);
  for (const int64_t axis : op.reduced_axes(call.inputs)) group[axis] = shape[axis];
  Ints offsets;
  for_each_index(group, [&](const Ints& index, int64_t /*position*/) { offsets.push_back(offset_of(index, strides)); });

  std::vector<T> y(call.node.output().size());
  for_each_index(op.kept_shape(call.inputs), [&](const Ints& index, int64_t position) {
    const T* first = offsets.empty() ? nullptr : &x[offset_of(index, strides)];
    y[position] = reduce_group(op.function, first, offsets, call.inputs.dtype(0));
  });
  numbers.write(0, std::move(y));
}

template <class T>
void add_reduce(ArithmeticKernels<T>& table) {
  table.add(reduce<T>);
}

}  // namespace assay::reference
