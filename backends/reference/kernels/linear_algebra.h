#pragma once

#include "backends/reference/call.h"
#include "backends/reference/kernels/error_size.h"
#include "engine/ops/linear_algebra.h"

namespace assay::reference {

struct Determinant {
  double value;
  double error;
};
// Of a row-major matrix whose entries may be off by `radii`, in arithmetic with this rounding unit.
Determinant determinant(const std::vector<double>& matrix, const std::vector<double>& radii, int64_t n, double unit);

// Where each input is read, as the output's labels and the summed ones run.
struct EinsumWalk {
  Shape summed;
  std::vector<Ints> output_strides;  // By input.
  std::vector<Ints> summed_strides;
  // How many results a backend may store on its way: one for each product but the last, and one for each input that
  // it can sum by itself first.
  int64_t intermediates = 0;

  EinsumWalk(const ops::Einsum& op, const Operands& inputs);
};

template <class T>
T einsum_element(const EinsumWalk& walk, const std::vector<Elements<T>>& inputs, const Ints& index, DType dtype) {
  Ints firsts;
  for (const Ints& strides : walk.output_strides) firsts.push_back(offset_of(index, strides));
  Sum<T> sum;
  double magnitude = 0;
  for_each_index(walk.summed, [&](const Ints& inner, int64_t /*position*/) {
    const auto factor = [&](size_t i) -> T { return inputs[i][firsts[i] + offset_of(inner, walk.summed_strides[i])]; };
    T left = inputs.size() > 1 ? factor(0) : T(1.0);
    for (size_t i = 1; i + 1 < inputs.size(); ++i) left = left * factor(i);
    const T right = factor(inputs.size() - 1);
    sum.add(left, right);
    if constexpr (is_real<T>) magnitude += std::abs(value_of(left) * value_of(right));
  });
  if constexpr (is_real<T>) {
    const double share = walk.intermediates > 0 ? static_cast<double>(walk.intermediates) * storage_unit<T>(dtype) : 0;
    if (share > 0) return give_or_take(sum.total(), share * magnitude);
  }
  return sum.total();
}

template <class T>
void einsum(const ops::Einsum& op, Call& call, Numbers<T>& numbers) {
  const EinsumWalk walk(op, call.inputs);
  const TensorType& type = call.node.output();
  if (call.inputs.size() == 1 && walk.summed.empty()) {
    return for_each_index(type.shape, [&](const Ints& index, int64_t position) {
      call.copy(0, position, 0, offset_of(index, walk.output_strides[0]), 1);
    });
  }
  std::vector<Elements<T>> inputs(call.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = numbers.read(i);
  Results<T> y(type.size());
  for_each_index(type.shape, [&](const Ints& index, int64_t position) {
    y[position] = einsum_element<T>(walk, inputs, index, type.dtype);
  });
  numbers.write(0, std::move(y));
}

template <class T>
void det(const ops::Det& /*op*/, Call& call, Numbers<T>& numbers) {
  const Elements<T> x = numbers.read(0);
  const int64_t n = call.inputs.shape(0).back();
  std::vector<double> matrix(n * n);
  std::vector<double> radii(n * n);
  Results<T> y(call.node.output().size());
  for (int64_t item = 0; item < std::ssize(y); ++item) {
    for (int64_t i = 0; i < n * n; ++i) {
      const T entry = x[item * n * n + i];
      matrix[i] = value_of(entry);
      radii[i] = radius_of(entry);
    }
    const auto [value, error] = determinant(matrix, radii, n, rounding_unit<T>());
    y[item] = give_or_take(T(value), error);
  }
  numbers.write(0, std::move(y));
}

template <class T>
void add_linear_algebra(ArithmeticKernels<T>& table) {
  table.add(einsum<T>);
  if constexpr (is_real<T>) table.add(det<T>);
}

}  // namespace assay::reference
