#pragma once

#include "backends/reference/call.h"
#include "engine/ops/from_shape.h"

namespace assay::reference {

// ONNX defines it both as start + i * delta and as a loop of additions, which is the less accurate.
template <class T>
void range(const ops::Range& op, Call& call, Numbers<T>& numbers) {
  const T delta = numbers.read(op.delta)[0];
  Sum<T> sum;
  sum.add(numbers.read(op.start)[0]);
  Results<T> y(call.node.output().size());
  for (size_t i = 0; i < y.size(); ++i) {
    y[i] = sum.total();
    sum.add(delta);
  }
  numbers.write(0, std::move(y));
}

template <class T>
void add_range(ArithmeticKernels<T>& table) {
  table.add(range<T>);
}

}  // namespace assay::reference
