#pragma once

#include <algorithm>
#include <utility>

#include "backends/reference/call.h"
#include "backends/reference/kernels/activation.h"
#include "backends/reference/kernels/p_norm.h"
#include "engine/ops/normalization.h"

namespace assay::reference {

template <class T>
struct Statistics {
  T mean;
  T inverse_deviation;
};

// The variance is Welford's, whose running mean makes it a little less accurate than two passes. The mean of squares
// less the squared mean is not legitimate: with a large mean it loses every digit.
template <class T>
Statistics<T> statistics_of(Elements<T> from, const Ints& offsets, float epsilon) {
  if (offsets.empty()) return {undefined<T>(), undefined<T>()};
  Sum<T> sum;
  Sum<T> squares;
  T running = from[offsets[0]];
  double count = 0;
  for (const int64_t offset : offsets) {
    const T x = from[offset];
    sum.add(x);
    if (++count == 1) continue;
    const T distance = x - running;
    // A kernel that merges partial results takes the weighted sum of their means, which rounds more often.
    running = or_formula(running + distance / T(count),
                         [&] { return running * rounded_once(T(1 - 1 / count)) + x * rounded_once(T(1 / count)); });
    squares.add(distance, x - running);
  }
  const int64_t terms = std::ssize(offsets);
  return {sum.mean(terms), T(1.0) / sqrt(not_negative(squares.mean(terms)) + epsilon_attribute<T>(epsilon))};
}

// The offsets, by these strides, of every index of `shape`.
inline Ints offsets_in(const Shape& shape, const Ints& strides) {
  Ints offsets;
  for_each_index(shape, [&](const Ints& index, int64_t /*position*/) { offsets.push_back(offset_of(index, strides)); });
  return offsets;
}

// Centres after scaling, as those do that fold the statistics into one factor and one shift.
template <class T>
void standardize(const ops::Standardization& op, Call& call, Numbers<T>& numbers) {
  using Op = ops::Standardization;
  const Elements<T> x = numbers.read(Op::x);
  const Elements<T> scale = numbers.read(Op::scale);
  const Elements<T> bias = numbers.read(Op::bias);
  const DType dtype = call.inputs.dtype(Op::x);
  Shape kept = op.shape;
  Shape group(kept.size(), 1);
  for (const int64_t axis : op.axes) std::swap(kept[axis], group[axis]);
  const Ints strides = row_major_strides(op.shape);
  const Ints scale_strides = broadcast_strides(op.scale_shape, op.shape);
  const Ints bias_strides = broadcast_strides(op.bias_shape, op.shape);
  const Ints offsets = offsets_in(group, strides);
  const Ints scale_offsets = offsets_in(group, scale_strides);
  const Ints bias_offsets = offsets_in(group, bias_strides);

  Results<T> y(x.size());
  Results<T> means(element_count(kept));
  Results<T> inverses(means.size());
  for_each_index(kept, [&](const Ints& index, int64_t position) {
    const int64_t first = offsets.empty() ? 0 : offset_of(index, strides);
    const int64_t first_scale = offset_of(index, scale_strides);
    const int64_t first_bias = offset_of(index, bias_strides);
    const auto [mean, inverse] = statistics_of<T>(x.subspan(first), offsets, op.epsilon);
    means[position] = mean;
    inverses[position] = inverse;
    constexpr double large_mean = 8;  // In deviations.
    const bool has_large_mean = std::abs(value_of(mean) * value_of(inverse)) > large_mean;
    for (size_t i = 0; i < offsets.size(); ++i) {
      Sum<T> centred;
      centred.add(x[first + offsets[i]], inverse);
      centred.add(-mean, inverse);
      const T scaled = stored(stored(centred.total(), dtype) * scale[first_scale + scale_offsets[i]], dtype);
      Sum<T> shifted;
      shifted.add(scaled);
      if (!bias.empty()) shifted.add(bias[first_bias + bias_offsets[i]]);
      y[first + offsets[i]] = shifted.total();
      if (has_large_mean) call.rests_on(Op::y, first + offsets[i], Basis::stable_variance);
    }
  });
  numbers.write(Op::y, std::move(y));
  numbers.write(Op::mean, std::move(means));
  numbers.write(Op::inverse_deviation, std::move(inverses));
}

template <class Op, class T>
void standardize_as(const Op& op, Call& call, Numbers<T>& numbers) {
  standardize(op.standardization(call.inputs), call, numbers);
}

template <class T>
void rms_normalization(const ops::RMSNormalization& op, Call& call, Numbers<T>& numbers) {
  const ops::Standardization view = op.standardization(call.inputs);
  const Elements<T> x = numbers.read(ops::Standardization::x);
  const Elements<T> scale = numbers.read(ops::Standardization::scale);
  const Ints scale_offsets = offsets_in(view.shape, broadcast_strides(view.scale_shape, view.shape));
  const int64_t length = extent_between(view.shape, view.axes.front(), view.shape.size());

  Results<T> y(x.size());
  for (int64_t first = 0; first < std::ssize(x); first += length) {
    Sum<T> squares;
    for (const T& value : x.subspan(first, length)) squares.add(value, value);
    const T root = sqrt(squares.mean(length) + epsilon_attribute<T>(op.epsilon));
    for (int64_t i = first; i < first + length; ++i) {
      y[i] = stored(x[i] / root, call.node.output().dtype) * scale[scale_offsets[i]];
    }
  }
  numbers.write(0, std::move(y));
}

template <class T>
void lrn(const ops::LRN& op, Call& call, Numbers<T>& numbers) {
  const Elements<T> x = numbers.read(0);
  const Shape& shape = call.inputs.shape(0);
  const int64_t channels = shape[op.axis];
  const int64_t stride = extent_between(shape, op.axis + 1, shape.size());
  const T factor = folded_in_f32(attribute<T>(op.alpha, 1e-4) / T(static_cast<double>(op.size)));

  Results<T> y(x.size());
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    const int64_t c = i / stride % channels;
    Sum<T> base;
    base.add(T(op.bias));
    for (int64_t d = -std::min(c, op.channels_before()); d <= std::min(channels - 1 - c, op.channels_after()); ++d) {
      const T neighbour = x[i + d * stride];
      base.add(factor, neighbour * neighbour);
    }
    y[i] = x[i] / pow(base.total(), T(op.beta));
  }
  numbers.write(0, std::move(y));
}

template <class T>
void lp_normalization(const ops::LpNormalization& op, Call& call, Numbers<T>& numbers) {
  const Elements<T> x = numbers.read(0);
  Shape kept = call.inputs.shape(0);
  const Ints strides = row_major_strides(kept);
  const size_t axis = checked_axis(op.axis, kept.size());
  const int64_t span = std::exchange(kept[axis], 1) * strides[axis];

  Results<T> y(x.size());
  for (const int64_t first : offsets_in(kept, strides)) {
    PNorm<T> sum(op.p);
    for (int64_t i = first; i < first + span; i += strides[axis]) sum.add(x[i]);
    if (sum.is_zero()) continue;
    const T norm = sum.norm();
    for (int64_t i = first; i < first + span; i += strides[axis]) y[i] = x[i] / norm;
  }
  numbers.write(0, std::move(y));
}

template <class T>
void add_normalization(ArithmeticKernels<T>& table) {
  if constexpr (is_real<T>) {
    table.add(standardize_as<ops::LayerNormalization, T>);
    table.add(standardize_as<ops::InstanceNormalization, T>);
    table.add(standardize_as<ops::GroupNormalization, T>);
    table.add(rms_normalization<T>);
    table.add(lrn<T>);
    table.add(lp_normalization<T>);
  }
}

}  // namespace assay::reference
