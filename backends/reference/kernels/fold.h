#pragma once

#include "backends/reference/kernels/taps.h"
#include "engine/ops/fold.h"

namespace assay::reference {

template <class T>
void col2im(const ops::Col2Im& op, Call& call, Numbers<T>& numbers) {
  const Shape& shape = call.node.output().shape;
  const ops::WindowAxes axes = op.axes(call.inputs);
  const Shape windows = ops::windowed_shape(1, 1, axes);
  Shape block{1, 1};
  for (const ops::WindowAxis& axis : axes) block.push_back(axis.kernel);
  const int64_t pixels = extent_between(shape, 2, shape.size());
  const int64_t window_count = element_count(windows);

  // For each pixel, where its terms lie among one channel's columns.
  std::vector<Ints> terms(pixels);
  for_each_window(axes, {row_major_strides(shape), row_major_strides(windows), row_major_strides(block)},
                  [&](const WindowPosition& window) {
                    for (const Tap& tap : window.taps)
                      terms[tap.input].push_back(tap.kernel * window_count + window.output);
                  });
  const Elements<T> columns = numbers.read(op.columns);
  const int64_t channel_size = element_count(block) * window_count;
  Results<T> y(element_count(shape));
  for (int64_t i = 0; i < std::ssize(y); ++i) {
    Sum<T> sum;
    for (const int64_t term : terms[i % pixels]) sum.add(columns[i / pixels * channel_size + term]);
    y[i] = sum.total();
  }
  numbers.write(0, std::move(y));
}

template <class T>
void add_fold(ArithmeticKernels<T>& table) {
  table.add(col2im<T>);
}

}  // namespace assay::reference
