#pragma once

#include "backends/reference/kernels/activation.h"
#include "backends/reference/kernels/integer_sums.h"
#include "backends/reference/kernels/narrowing.h"
#include "engine/ops/quantize.h"

// Quantized values are written as numbers, not as Integers, so that one which lies next to a tie may be off by one.
namespace assay::reference {

// Of a real number that has been divided by its scale.
template <class T>
T quantized(const T& steps, const T& zero_point, DType dtype) {
  if (is_nan(steps)) return either(zero_point, undefined<T>());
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

// Calls visit(position, count, at) for each run of elements that share the scale and zero point at `at`.
template <class Visit>
void for_each_scaled_run(const ops::ScaleMap& map, Visit visit) {
  const bool shares_inner = map.inner_step == 0 || map.inner == 1;
  for (int64_t outer = 0; outer < map.outer; ++outer) {
    for (int64_t along = 0; along < map.extent;) {
      const int64_t position = (outer * map.extent + along) * map.inner;
      const int64_t at = outer * map.outer_step + along / map.block * map.block_step;
      const int64_t taken = shares_inner ? std::min(map.block, map.extent - along) : 1;
      if (shares_inner) visit(position, taken * map.inner, at);
      for (int64_t i = 0; !shares_inner && i < map.inner; ++i) visit(position + i, 1, at + i * map.inner_step);
      along += taken;
    }
  }
}

// Writes convert(x, scale, zero point) for each element.
template <class T, class Convert>
void map_scaled(const ops::Granularity& granularity, Call& call, Numbers<T>& numbers, Convert convert) {
  const Elements<T> x = numbers.read(ops::Granularity::x);
  const Elements<T> scales = numbers.read(ops::Granularity::scale);
  const Elements<T> zero_points = numbers.read(ops::Granularity::zero_point);
  Results<T> y(x.size());
  for_each_scaled_run(granularity.resolve(call.inputs), [&](int64_t first, int64_t count, int64_t at) {
    const T scale = scales[at];
    const T zero_point = zero_points.empty() ? T{} : zero_points[at];
    for (int64_t i = first; i < first + count; ++i) y[i] = convert(x[i], scale, zero_point);
  });
  numbers.write(0, std::move(y));
}

template <class T>
void quantize_linear(const ops::QuantizeLinear& op, Call& call, Numbers<T>& numbers) {
  const DType precision = op.division_dtype(call.inputs);
  map_scaled(op.granularity, call, numbers, [&](const T& x, const T& scale, const T& zero_point) {
    const T steps = converted(x, precision) / converted(scale, precision);
    if (const DType to = call.node.output().dtype; is_float(to)) {
      return narrowed(stored(stored(steps, precision) + zero_point, precision), {LowBitFloat::of(to), op.saturate});
    }
    // Bounded first, since a quotient that overflows f16 saturates like any other.
    const double beyond = size_of(call.node.output().dtype) == 1 ? 512 : 0x1p17;
    return quantized(stored(clamped(steps, -beyond, beyond), precision), zero_point, call.node.output().dtype);
  });
}

template <class T>
void dequantize_linear(const ops::DequantizeLinear& op, Call& call, Numbers<T>& numbers) {
  const DType dtype = call.node.output().dtype;
  map_scaled(op.granularity, call, numbers, [&](const T& x, const T& scale, const T& zero_point) {
    const T y = converted(x - zero_point, dtype) * stored(scale, dtype);
    // As one factor and one shift. In 16 bits that would lose a large part of a step.
    const bool may_fold = dtype == DType::f32 && value_of(zero_point) != 0 && std::isfinite(value_of(y));
    return may_fold ? or_formula(y, [&] { return x * scale - zero_point * scale; }) : y;
  });
}

template <class T>
void dynamic_quantize_linear(const ops::DynamicQuantizeLinear& /*op*/, Call& /*call*/, Numbers<T>& numbers) {
  using Op = ops::DynamicQuantizeLinear;
  const Elements<T> x = numbers.read(0);
  T least{};
  T most{};
  for (const T& value : x) {
    least = minimum(least, value);
    most = maximum(most, value);
  }
  // For an input of zeros the scale is 1. Where the range is a multiple of 255, the scale is exact.
  const T range = most - least;
  const double step = value_of(range) / 255;
  int exponent = 0;
  const bool is_exact = is_certain(range) && std::frexp(step, &exponent) == 0.5;
  const T quotient = is_exact ? T(step) : range / T(255.0);
  const T scale = select(equal(range, T{}), T(1.0), step == 0 ? either(T(1.0), quotient) : quotient);
  const T zero_point = quantized(-least / scale, T{}, DType::u8);
  Results<T> y(x.size());
  for (size_t i = 0; i < x.size(); ++i) y[i] = quantized(x[i] / scale, zero_point, DType::u8);
  numbers.write(Op::y, std::move(y));
  numbers.write(Op::scale, Results<T>(1, scale));
  numbers.write(Op::zero_point, Results<T>(1, zero_point));
}

template <class T>
void quantized_product(const ops::QuantizedProduct& op, Call& call, Numbers<T>& numbers) {
  std::vector<Integer> sums = integer_sums(op, call);
  if (!op.requantizes()) return call.write(0, std::move(sums));

  const ops::QuantizedProduct::Ports port = op.ports();
  const ops::QuantizedProduct::Parts parts = op.parts(call.inputs);
  const TensorType& type = call.node.output();
  const DType precision = call.inputs.dtype(port.a_scale);
  const Elements<T> a_scale = numbers.read(port.a_scale);
  const Elements<T> b_scale = numbers.read(port.b_scale);
  const T y_scale = numbers.read(port.y_scale)[0];
  const T zero_point = numbers.read(port.y_zero_point)[0];
  const Ints a_strides = broadcast_strides(parts.a_scale, type.shape);
  const Ints b_strides = broadcast_strides(parts.b_scale, type.shape);

  // Only QLinearMatMul's text says that rounding comes before the zero point. An odd one changes which way a tie goes.
  const bool may_round_last = op.is_conv() && may_use_other_formulas<T>();

  Results<T> y(sums.size());
  for_each_index(type.shape, [&](const Ints& index, int64_t position) {
    const T both = stored(a_scale[offset_of(index, a_strides)] * b_scale[offset_of(index, b_strides)], precision);
    const Integer& whole = sums[position];
    const T exact(static_cast<double>(whole.value));
    const T sum = whole.defined ? exact : give_or_take(exact, std::max(whole.below, whole.above));
    const T steps = converted(sum, DType::f32) * stored(both / y_scale, precision);
    const T usual = quantized(steps, zero_point, type.dtype);
    y[position] = may_round_last ? either(usual, quantized(steps + zero_point, T{}, type.dtype)) : usual;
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
