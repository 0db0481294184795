#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include "backends/reference/call.h"
#include "backends/reference/kernels/samples.h"

namespace assay::reference {

// A Resize's samples on every axis, and the outputs that they settle without arithmetic.
struct Resampling {
  std::vector<ops::ResizeAxis> axes;
  std::vector<std::vector<Sample>> samples;

  Resampling(const ops::Resize& op, Call& call) : axes(op.resolve(call.inputs)) {
    const std::vector<ops::ResizeAxis> whole = op.resolve(call.inputs, ops::Resize::Length::whole);
    const auto agree = [](const ops::ResizeAxis& a, const ops::ResizeAxis& b) {
      return a.position(0) == b.position(0) && a.position(1) == b.position(1) && a.stretch == b.stretch;
    };
    // half_pixel_symmetric is there for the very difference between the two lengths.
    const bool may_differ = op.coordinates != ops::Resize::Coordinates::half_pixel_symmetric &&
                            !std::equal(axes.begin(), axes.end(), whole.begin(), agree);
    if (may_differ && call.takes_alternative(Convention::resize_length)) axes = whole;
    if (op.crops() || op.coordinates == ops::Resize::Coordinates::align_corners) spread_by_convention(op, call);
    for (size_t axis = 0; axis < axes.size(); ++axis) samples.push_back(samples_of(op, axes[axis], filters(op, axis)));
  }

  // Up to onnx 1.22, ONNX's own tests divided by the fractional length, less 1.
  void spread_by_convention(ops::Resize op, Call& call) {
    op.coordinates = ops::Resize::Coordinates::asymmetric;
    const std::vector<ops::ResizeAxis> scaled = op.resolve(call.inputs);
    for (size_t i = 0; i < axes.size(); ++i) {
      if (axes[i].output < 2) continue;
      const double length = static_cast<double>(scaled[i].input) * scaled[i].divisor / scaled[i].multiplier;
      const bool has_fraction = length != static_cast<double>(axes[i].output);
      if (has_fraction && call.takes_alternative(Convention::resize_corner_length)) axes[i].divisor = length - 1;
    }
  }

  // A bicubic kernel runs its rounded weights over both axes of a plane, even if only one of them changes.
  bool filters(const ops::Resize& op, size_t axis) const {
    const auto changes = [&](size_t at) { return at < axes.size() && !axes[at].is_untouched(); };
    if (changes(axis) || op.mode != ops::Resize::Mode::cubic) return changes(axis);
    const auto untouched = std::ranges::count_if(axes, &ops::ResizeAxis::is_untouched);
    return untouched + 1 == std::ssize(axes) && (changes(axis - 1) || changes(axis + 1));
  }

  template <class Test>
  bool any(const Ints& index, Test test) const {
    for (size_t axis = 0; axis < index.size(); ++axis) {
      if (std::invoke(test, samples[axis][index[axis]])) return true;
    }
    return false;
  }

  // The offsets of the input's elements that may be nearest to an output, the reference's choice first.
  Ints nearest_offsets(const Ints& index, const Ints& strides) const {
    Ints offsets{0};
    for (size_t axis = 0; axis < index.size(); ++axis) {
      const Sample& sample = samples[axis][index[axis]];
      const size_t count = offsets.size();
      for (const int64_t rival : sample.rivals) {
        for (size_t i = 0; i < count; ++i) offsets.push_back(offsets[i] + rival * strides[axis]);
      }
      for (size_t i = 0; i < count; ++i) offsets[i] += sample.terms[0].input * strides[axis];
    }
    return offsets;
  }

  // ONNX defines every mode as a weighted average, and a computed zero may have either sign.
  static void allow_positive_zeros(Call& call) {
    const Tensor& y = call.outputs[0];
    for (int64_t i = 0; is_float(y.dtype()) && i < y.size(); ++i) {
      if (y.real(i) == 0 && std::signbit(y.real(i))) call.may_also_be(0, i, 0);
    }
  }

  void copy_nearest(Call& call) const {
    const Ints strides = row_major_strides(call.inputs.shape(0));
    std::vector<std::pair<int64_t, int64_t>> rivals;
    for_each_index(call.node.output().shape, [&](const Ints& index, int64_t position) {
      const Ints offsets = nearest_offsets(index, strides);
      call.copy(0, position, 0, offsets[0], 1);
      for (size_t i = 1; i < offsets.size(); ++i) rivals.emplace_back(position, offsets[i]);
    });
    for (const auto& [position, from] : rivals) call.may_also_copy(0, position, 0, from);
    allow_positive_zeros(call);
  }
};

// `shape` is that of x, and becomes that of the result.
template <class T>
Results<T> resize_axis(Elements<T> x, Shape& shape, size_t axis, const std::vector<Sample>& samples, bool is_nearest,
                       DType dtype) {
  const int64_t extent = std::exchange(shape[axis], std::ssize(samples));
  const int64_t inner = extent_between(shape, axis + 1, shape.size());
  Results<T> y(element_count(shape));
  for (int64_t i = 0; i < std::ssize(y); ++i) {
    const Elements<T> line = x.subspan(i / inner / shape[axis] * extent * inner + i % inner);
    const Sample& sample = samples[i / inner % shape[axis]];
    if (is_nearest) {
      T nearest = line[sample.terms[0].input * inner];
      for (const int64_t rival : sample.rivals) nearest = either(nearest, line[rival * inner]);
      y[i] = nearest;
      continue;
    }
    Sum<T> sum;
    for (const Sample::Term& term : sample.terms) {
      sum.add(stored(give_or_take(T(term.weight), term.error), dtype), line[term.input * inner]);
    }
    y[i] = stored(sum.total(), dtype);
  }
  return y;
}

template <class T>
void interpolate(const ops::Resize& op, const Resampling& resampling, Call& call, Numbers<T>& numbers) {
  const Elements<T> x = numbers.read(0);
  Results<T> y = copy_of<T>(x);
  Shape shape = call.inputs.shape(0);
  // Shrinking first keeps every intermediate result within the size of the input or the output.
  for (const bool shrinks : {true, false}) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const ops::ResizeAxis& along = resampling.axes[axis];
      if (!resampling.filters(op, axis) || (along.output < along.input) != shrinks) continue;
      y = resize_axis<T>(y, shape, axis, resampling.samples[axis], op.mode == ops::Resize::Mode::nearest,
                         call.inputs.dtype(0));
    }
  }
  for_each_index(shape, [&](const Ints& index, int64_t position) {
    const T value = std::as_const(y)[position];
    const T outside(op.extrapolation_value);
    if (resampling.any(index, [](const Sample& sample) { return sample.is_outside && !sample.is_on_border; })) {
      y[position] = outside;
    } else if (resampling.any(index, &Sample::is_on_border)) {
      y[position] = resampling.any(index, &Sample::is_outside) ? either(outside, value) : either(value, outside);
    }
  });
  numbers.write(0, std::move(y));
}

template <class T>
void resize(const ops::Resize& op, Call& call, Numbers<T>& numbers) {
  const Resampling resampling(op, call);
  if (op.mode == ops::Resize::Mode::nearest && !op.crops()) {
    resampling.copy_nearest(call);
  } else if constexpr (is_real<T>) {
    interpolate(op, resampling, call, numbers);
  }
}

template <class T>
void add_resize(ArithmeticKernels<T>& table) {
  table.add(resize<T>);
}

}  // namespace assay::reference
