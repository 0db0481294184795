#pragma once

#include "backends/reference/call.h"
#include "engine/ops/elementwise.h"

namespace assay::reference {

template <class T>
T apply(ops::Unary::Function function, const T& x) {
  using Function = ops::Unary::Function;
  if (function == Function::relu) return relu(x);
  if constexpr (is_real<T>) {
    if (function == Function::sigmoid) return sigmoid(x);
    if (function == Function::tanh) return tanh(x);
  }
  throw std::logic_error("the reference lacks a unary function");
}

template <class T>
T apply(ops::Binary::Function function, const T& a, const T& b) {
  using Function = ops::Binary::Function;
  switch (function) {
    case Function::add: return a + b;
    case Function::sub: return a - b;
    case Function::mul: return a * b;
    case Function::div: return a / b;
  }
  throw std::logic_error("the reference lacks a binary function");
}

template <class T>
void unary(const ops::Unary& op, Call& /*call*/, Numbers<T>& numbers) {
  const std::span<const T> x = numbers.read(0);
  std::vector<T> y(x.size());
  for (size_t i = 0; i < x.size(); ++i) y[i] = apply(op.function, x[i]);
  numbers.write(0, std::move(y));
}

template <class T>
void binary(const ops::Binary& op, Call& call, Numbers<T>& numbers) {
  const Shape& shape = call.node.output().shape;
  const std::span<const T> a = numbers.read(0);
  const std::span<const T> b = numbers.read(1);
  const Ints a_strides = broadcast_strides(call.inputs.shape(0), shape);
  const Ints b_strides = broadcast_strides(call.inputs.shape(1), shape);
  std::vector<T> y(element_count(shape));
  for_each_index(shape, [&](const Ints& index, int64_t position) {
    y[position] = apply(op.function, a[offset_of(index, a_strides)], b[offset_of(index, b_strides)]);
  });
  numbers.write(0, std::move(y));
}

template <class T>
void clip(const ops::Clip& /*op*/, Call& /*call*/, Numbers<T>& numbers) {
  const std::span<const T> x = numbers.read(ops::Clip::x);
  const std::span<const T> low = numbers.read(ops::Clip::low);
  const std::span<const T> high = numbers.read(ops::Clip::high);
  std::vector<T> y(x.begin(), x.end());
  for (T& value : y) {
    if (!low.empty()) value = maximum(value, low[0]);
    if (!high.empty()) value = minimum(value, high[0]);
  }
  numbers.write(0, std::move(y));
}

template <class T>
void add_elementwise(ArithmeticKernels<T>& table) {
  table.add(unary<T>);
  table.add(binary<T>);
  table.add(clip<T>);
}

}  // namespace assay::reference
