#pragma once

#include "backends/reference/call.h"
#include "backends/reference/kernels/activation.h"
#include "engine/ops/matmul.h"

namespace assay::reference {

// Each column of each matrix in turn.
template <class T>
Factors<T> columns_of(std::span<const T> matrices, int64_t rows, int64_t columns) {
  Factors<T> factors;
  for (int64_t first = 0; first < std::ssize(matrices); first += rows * columns) {
    for (int64_t n = 0; n < columns; ++n) {
      for (int64_t k = 0; k < rows; ++k) factors.append(matrices[first + k * columns + n]);
    }
  }
  return factors;
}

template <class T>
void gemm(const ops::Gemm& op, Call& call, Numbers<T>& numbers) {
  const std::span<const T> a = numbers.read(ops::Gemm::a);
  const std::span<const T> c = numbers.read(ops::Gemm::c);
  const Shape& shape = call.node.output().shape;
  const int64_t rows = shape[0];
  const int64_t columns = shape[1];
  const int64_t depth = call.inputs.shape(ops::Gemm::a)[op.transpose_a ? 0 : 1];
  const Ints c_strides = broadcast_strides(c.empty() ? Shape{} : call.inputs.shape(ops::Gemm::c), shape);
  const std::span<const T> b = numbers.read(ops::Gemm::b);
  const Factors<T> b_columns = op.transpose_b ? factors_of(b) : columns_of(b, depth, columns);

  std::vector<T> y(rows * columns);
  for (int64_t m = 0; m < rows; ++m) {
    for (int64_t n = 0; n < columns; ++n) {
      Sum<T> sum;
      if (depth > 0)
        add_products(sum, {&a[op.transpose_a ? m : m * depth], depth, op.transpose_a ? rows : 1}, b_columns, n * depth);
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
  const Factors<T> b_columns = columns_of(numbers.read(1), size.k, size.n);

  std::vector<T> y(call.node.output().size());
  for_each_index(size.batch, [&](const Ints& index, int64_t item) {
    const T* a = all_a.data() + offset_of(index, a_strides) * size.m * size.k;
    const int64_t b = offset_of(index, b_strides) * size.k * size.n;
    for (int64_t m = 0; m < size.m; ++m) {
      for (int64_t n = 0; n < size.n; ++n) {
        Sum<T> sum;
        add_products(sum, {a + m * size.k, size.k}, b_columns, b + n * size.k);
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
