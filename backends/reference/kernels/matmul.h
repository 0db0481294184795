#pragma once

#include "backends/reference/call.h"
#include "backends/reference/kernels/activation.h"
#include "backends/reference/kernels/products.h"
#include "engine/ops/matmul.h"

namespace assay::reference {

template <class T>
void gemm(const ops::Gemm& op, Call& call, Numbers<T>& numbers) {
  const Elements<T> a = numbers.read(ops::Gemm::a);
  const Elements<T> c = numbers.read(ops::Gemm::c);
  const Shape& shape = call.node.output().shape;
  const ops::Gemm::Sizes size = op.sizes(call.inputs);
  const Ints c_strides = broadcast_strides(c.empty() ? Shape{} : call.inputs.shape(ops::Gemm::c), shape);
  const Factors<T> b_columns(numbers.read(ops::Gemm::b), size.k, op.transpose_b ? 1 : size.n);

  Results<T> y(element_count(shape));
  Ints c_rows;
  const Ints c_row_strides(c_strides.begin(), c_strides.end() - 1);
  for_each_index(Shape(shape.begin(), shape.end() - 1),
                 [&](const Ints& index, int64_t /*row*/) { c_rows.push_back(offset_of(index, c_row_strides)); });
  const auto append_row = [&](std::vector<T>& to, int64_t row) {
    const int64_t first = size.is_a_transposed ? row / size.m * size.m * size.k + row % size.m : row * size.k;
    append_from(to, a, first, size.k, size.is_a_transposed ? size.m : 1);
  };
  const auto finish = [&](int64_t row, int64_t n, Sum<T>& sum) {
    sum.scale(op.alpha);
    const T addend = c.empty() ? T{} : c[c_rows[row] + n * c_strides.back()];
    if (!c.empty() && op.beta != 0) sum.add(T(op.beta), addend);
    T result = activate_if_fused(op.activation, sum.total());
    if constexpr (is_real<T>) {
      const bool may_give_nan = op.beta == 0 && !std::isfinite(value_of(addend));
      if (may_give_nan && !op.zero_beta_drops_c) result = either(result, T(undefined<double>()));
    }
    y[row * size.n + n] = result;
  };
  multiply_rows(std::ssize(c_rows), append_row, b_columns, {0, size.n, size.k, size.k}, finish);
  numbers.write(0, std::move(y));
}

template <class T>
void matmul(const ops::MatMul& /*op*/, Call& call, Numbers<T>& numbers) {
  const ops::MatMul::Sizes size = ops::MatMul::sizes(call.inputs.shape(0), call.inputs.shape(1));
  const Ints a_strides = broadcast_strides(size.a_batch, size.batch);
  const Ints b_strides = broadcast_strides(size.b_batch, size.batch);
  const Elements<T> a = numbers.read(0);
  const Factors<T> b_columns(numbers.read(1), size.k, size.n);

  Results<T> y(call.node.output().size());
  for_each_index(size.batch, [&](const Ints& index, int64_t item) {
    const int64_t first_a = offset_of(index, a_strides) * size.m * size.k;
    const Columns columns{offset_of(index, b_strides) * size.k * size.n, size.n, size.k, size.k};
    multiply_rows(
        size.m, [&](std::vector<T>& to, int64_t m) { append_from(to, a, first_a + m * size.k, size.k); }, b_columns,
        columns, [&](int64_t m, int64_t n, Sum<T>& sum) { y[(item * size.m + m) * size.n + n] = sum.total(); });
  });
  numbers.write(0, std::move(y));
}

template <class T>
void add_matmul(ArithmeticKernels<T>& table) {
  table.add(gemm<T>);
  table.add(matmul<T>);
}

}  // namespace assay::reference
