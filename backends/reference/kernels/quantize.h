#pragma once

#include "backends/reference/kernels/activation.h"
#include "backends/reference/kernels/integer_sums.h"
#include "engine/ops/quantize.h"

// Quantized values are written as numbers, not as Integers, so that one which lies next to a tie may be off by one.
namespace assay::reference {

// Of a real number that has been divided by its scale.
template <class T>
T quantized(const T& steps, const T& zero_point, DType dtype) {
  if (is_nan(steps)) return give_or_take(zero_point, std::numeric_limits<double>::infinity());
  const auto [low, high] = ops::QuantizedRange::of(dtype);
  const T least = T(static_cast<double>(low)) - zero_point;
  const T most = T(static_cast<double>(high)) - zero_point;
  return round_half_even(minimum(maximum(steps, least), most)) + zero_point;
}

// A whole number, once it has become a float of this type.
template <class T>
T converted(const T& whole, DType dtype) {
  return stored(whole * T(1.0), dtype);
}

// Writes convert(x, scale, zero point) for each element.
template <class T, class Convert>
void map_scaled(const ops::Granularity& granularity, Call& call, Numbers<T>& numbers, Convert convert) {
  const ops::ScaleMap map = granularity.resolve(call.inputs);
  const std::span<const T> x = numbers.read(ops::Granularity::x);
  const std::span<const T> scale = numbers.read(ops::Granularity::scale);
  const std::span<const T> zero_point = numbers.read(ops::Granularity::zero_point);
  std::vector<T> y(x.size());
  for_each_index({map.outer, map.extent, map.inner}, [&](const Ints& index, int64_t position) {
    const int64_t at = index[0] * map.outer_step + index[1] / map.block * map.block_step + index[2] * map.inner_step;
    y[position] = convert(x[position], scale[at], zero_point.empty() ? T{} : zero_point[at]);
  });
  numbers.write(0, std::move(y));
}

template <class T>
void quantize_linear(const ops::QuantizeLinear& op, Call& call, Numbers<T>& numbers) {
  const DType precision = op.division_dtype(call.inputs);
  map_scaled(op.granularity, call, numbers, [&](const T& x, const T& scale, const T& zero_point) {
    const T steps = converted(x, precision) / converted(scale, precision);
    // Bounded first, since a quotient that overflows f16 saturates like any other.
    const double beyond = size_of(call.node.output().dtype) == 1 ? 512 : 0x1p17;
    return quantized(stored(clamped(steps, -beyond, beyond), precision), zero_point, call.node.output().dtype);
  });
}

template <class T>
void dequantize_linear(const ops::DequantizeLinear& op, Call& call, Numbers<T>& numbers) {
  const DType dtype = call.node.output().dtype;
  map_scaled(op.granularity, call, numbers, [&](const T& x, const T& scale, const T& zero_point) {
    return converted(x - zero_point, dtype) * stored(scale, dtype);
  });
}

template <class T>
void dynamic_quantize_linear(const ops::DynamicQuantizeLinear& /*op*/, Call& /*call*/, Numbers<T>& numbers) {
  using Op = ops::DynamicQuantizeLinear;
  const std::span<const T> x = numbers.read(0);
  T least{};
  T most{};
  for (const T& value : x) {
    least = minimum(least, value);
    most = maximum(most, value);
  }
  // ONNX's formula divides by zero for an input of zeros. Where the range is a multiple of 255, the scale is exact.
  const T range = most - least;
  const double step = value_of(range) / 255;
  int exponent = 0;
  const T scale = step == 0 ? give_or_take(T(1.0), std::numeric_limits<double>::infinity())
                  : is_certain(range) && std::frexp(step, &exponent) == 0.5 ? T(step)
                                                                            : range / T(255.0);
  const T zero_point = quantized(-least / scale, T{}, DType::u8);
  std::vector<T> y(x.size());
  for (size_t i = 0; i < x.size(); ++i) y[i] = quantized(x[i] / scale, zero_point, DType::u8);
  numbers.write(Op::y, std::move(y));
  numbers.write(Op::scale, {scale});
  numbers.write(Op::zero_point, {zero_point});
}

template <class T>
void quantized_product(const ops::QuantizedProduct& op, Call& call, Numbers<T>& numbers) {
  std::vector<Integer> sums = integer_sums(op, call);
  if (!op.requantizes()) return call.write(0, std::move(sums));

  const ops::QuantizedProduct::Ports port = op.ports();
  const ops::QuantizedProduct::Parts parts = op.parts(call.inputs);
  const TensorType& type = call.node.output();
  const DType precision = call.inputs.dtype(port.a_scale);
  const std::span<const T> a_scale = numbers.read(port.a_scale);
  const std::span<const T> b_scale = numbers.read(port.b_scale);
  const T y_scale = numbers.read(port.y_scale)[0];
  const T zero_point = numbers.read(port.y_zero_point)[0];
  const Ints a_strides = broadcast_strides(parts.a_scale, type.shape);
  const Ints b_strides = broadcast_strides(parts.b_scale, type.shape);

  std::vector<T> y(sums.size());
  for_each_index(type.shape, [&](const Ints& index, int64_t position) {
    const T both = stored(a_scale[offset_of(index, a_strides)] * b_scale[offset_of(index, b_strides)], precision);
    const T sum = sums[position].defined ? T(static_cast<double>(sums[position].value)) : undefined<T>();
    y[position] = quantized(converted(sum, DType::f32) * stored(both / y_scale, precision), zero_point, type.dtype);
  });
  numbers.write(0, std::move(y));
}

template <class T>
void add_quantize(ArithmeticKernels<T>& table) {
  if constexpr (is_real<T>) {
    table.add(quantize_linear<T>);
    table.add(dequantize_linear<T>);
    table.add(dynamic_quantize_linear<T>);
    table.add(quantized_product<T>);
  }
}

}  // namespace assay::reference
