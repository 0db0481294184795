#pragma once

#include "backends/reference/call.h"
#include "backends/reference/kernels/activation.h"
#include "engine/ops/matmul.h"

namespace assay::reference {

template <class T>
void gemm(const ops::Gemm& op, Call& call, Numbers<T>& numbers) {
  const std::span<const T> a = numbers.read(ops::Gemm::a);
  const std::span<const T> b = numbers.read(ops::Gemm::b);
  const std::span<const T> c = numbers.read(ops::Gemm::c);
  const Shape& shape = call.node.output().shape;
  const int64_t rows = shape[0];
  const int64_t columns = shape[1];
  const int64_t depth = call.inputs.shape(ops::Gemm::a)[op.transpose_a ? 0 : 1];
  const Ints c_strides = broadcast_strides(c.empty() ? Shape{} : call.inputs.shape(ops::Gemm::c), shape);

  std::vector<T> y(rows * columns);
  for (int64_t m = 0; m < rows; ++m) {
    for (int64_t n = 0; n < columns; ++n) {
      Sum<T> sum;
      for (int64_t k = 0; k < depth; ++k) {
        sum.add(a[op.transpose_a ? k * rows + m : m * depth + k], b[op.transpose_b ? n * depth + k : k * columns + n]);
      }
      sum.scale(op.alpha);
      if (!c.empty() && op.beta != 0) sum.add(T(op.beta), c[m * c_strides[0] + n * c_strides[1]]);
      y[m * columns + n] = activate_if_fused(op.activation, sum.total());
    }
  }
  numbers.write(0, std::move(y));
}

template <class T>
void matmul(const ops::MatMul& /*op*/, Call& call, Numbers<T>& numbers) {
  const ops::MatMul::Sizes size = ops::MatMul::sizes(call.inputs.shape(0), call.inputs.shape(1));
  const Ints a_strides = broadcast_strides(size.a_batch, size.batch);
  const Ints b_strides = broadcast_strides(size.b_batch, size.batch);
  const std::span<const T> all_a = numbers.read(0);
  const std::span<const T> all_b = numbers.read(1);

  std::vector<T> y(call.node.output().size());
  for_each_index(size.batch, [&](const Ints& index, int64_t item) {
    const T* a = all_a.data() + offset_of(index, a_strides) * size.m * size.k;
    const T* b = all_b.data() + offset_of(index, b_strides) * size.k * size.n;
    for (int64_t m = 0; m < size.m; ++m) {
      for (int64_t n = 0; n < size.n; ++n) {
        Sum<T> sum;
        for (int64_t k = 0; k < size.k; ++k) sum.add(a[m * size.k + k], b[k * size.n + n]);
        y[(item * size.m + m) * size.n + n] = sum.total();
      }
    }
  });
  numbers.write(0, std::move(y));
}

template <class T>
void add_matmul(ArithmeticKernels<T>& table) {
  table.add(gemm<T>);
  table.add(matmul<T>);
}

}  // namespace assay::reference
