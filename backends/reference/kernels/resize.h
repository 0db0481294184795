#pragma once

#include <algorithm>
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
    for (size_t axis = 0; axis < axes.size(); ++axis) samples.push_back(samples_of(op, axes[axis], filters(op, axis)));
  }

  // A bicubic kernel runs its rounded weights over both axes of a plane, even if only one of them changes.
  bool filters(const ops::Resize& op, size_t axis) const {
    const auto changes = [&](size_t at) { return at < axes.size() && !axes[at].is_untouched(); };
    if (changes(axis) || op.mode != ops::Resize::Mode::cubic) return changes(axis);
    const auto untouched = std::ranges::count_if(axes, &ops::ResizeAxis::is_untouched);
    return untouched + 1 == std::ssize(axes) && (changes(axis - 1) || changes(axis + 1));
  }

  bool any(const Ints& index, bool Sample::* flag) const {
    for (size_t axis = 0; axis < index.size(); ++axis) {
      if (samples[axis][index[axis]].*flag) return true;
    }
    return false;
  }

  void copy_nearest(Call& call) const {
    const Ints strides = row_major_strides(call.inputs.shape(0));
    for_each_index(call.node.output().shape, [&](const Ints& index, int64_t position) {
      int64_t from = 0;
      for (size_t axis = 0; axis < index.size(); ++axis)
        from += samples[axis][index[axis]].terms[0].input * strides[axis];
      call.copy(0, position, 0, from, 1);
    });
  }
};

// `shape` is that of x, and becomes that of the result.
template <class T>
std::vector<T> resize_axis(const std::vector<T>& x, Shape& shape, size_t axis, const std::vector<Sample>& samples,
                           DType dtype) {
  const int64_t extent = std::exchange(shape[axis], std::ssize(samples));
  const int64_t inner = extent_between(shape, axis + 1, shape.size());
  std::vector<T> y(element_count(shape));
  for (int64_t i = 0; i < std::ssize(y); ++i) {
    const T* line = &x[i / inner / shape[axis] * extent * inner + i % inner];
    Sum<T> sum;
    for (const Sample::Term& term : samples[i / inner % shape[axis]].terms) {
      sum.add(stored(give_or_take(T(term.weight), term.error), dtype), line[term.input * inner]);
    }
    y[i] = stored(sum.total(), dtype);
  }
  return y;
}

template <class T>
void interpolate(const ops::Resize& op, const Resampling& resampling, Call& call, Numbers<T>& numbers) {
  const std::span<const T> x = numbers.read(0);
  std::vector<T> y(x.begin(), x.end());
  Shape shape = call.inputs.shape(0);
  // Shrinking first keeps every intermediate result within the size of the input or the output.
  for (const bool shrinks : {true, false}) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const ops::ResizeAxis& along = resampling.axes[axis];
      if (!resampling.filters(op, axis) || (along.output < along.input) != shrinks) continue;
      y = resize_axis(y, shape, axis, resampling.samples[axis], call.inputs.dtype(0));
    }
  }
  for_each_index(shape, [&](const Ints& index, int64_t position) {
    if (resampling.any(index, &Sample::is_outside)) y[position] = T(op.extrapolation_value);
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
  for_each_index(call.node.output().shape, [&](const Ints& index, int64_t position) {
    if (resampling.any(index, &Sample::is_doubtful)) call.leave_undefined(0, position);
  });
}

template <class T>
void add_resize(ArithmeticKernels<T>& table) {
  table.add(resize<T>);
}

}  // namespace assay::reference
