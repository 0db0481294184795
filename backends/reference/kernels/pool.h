#pragma once

#include <algorithm>

#include "backends/reference/call.h"
#include "backends/reference/kernels/p_norm.h"
#include "backends/reference/kernels/taps.h"
#include "engine/ops/pool.h"

namespace assay::reference {

// Calls visit(window, offset of the input's channel, offset of the output element). It skips a window that
// holds no element, whose result stays undefined.
template <class Pool, class Visit>
void for_each_pooled(const Pool& op, Call& call, Visit visit) {
  const Shape image = to_channels_first(call.inputs.shape(0), op.data_layout);
  const WindowStrides strides{channels_first_strides(call.inputs.shape(0), op.data_layout),
                              channels_first_strides(call.node.output().shape, op.data_layout)};
  for_each_window(by_convention(op.axes(call.inputs), op.window, call), strides, [&](const WindowPosition& window) {
    if (window.taps.empty()) return;
    for (int64_t n = 0; n < image[0]; ++n) {
      for (int64_t c = 0; c < image[1]; ++c) {
        visit(window, n * strides.input[0] + c * strides.input[1],
              n * strides.output[0] + c * strides.output[1] + window.output);
      }
    }
  });
}

// What MaxPool's Indices call the input element at this offset.
inline int64_t pooling_index(const ops::MaxPool& op, const Shape& input, int64_t offset) {
  Shape shape = to_channels_first(input, op.data_layout);
  Ints index = to_channels_first(index_at(offset, input), op.data_layout);
  if (op.column_major_indices) {
    std::reverse(shape.begin() + 2, shape.end());
    std::reverse(index.begin() + 2, index.end());
  }
  return offset_of(index, row_major_strides(shape));
}

// The offsets of the elements that may be the maximum, the reference's choice first. The specification does not say
// which of several equal ones it is.
template <class T>
Ints find_maxima(Elements<T> channel, std::span<const Tap> taps) {
  int64_t best = taps[0].input;
  for (const Tap& tap : taps) {
    if (greater(nominal(channel[tap.input]), nominal(channel[best])) == Truth::yes) best = tap.input;
  }
  Ints maxima{best};
  for (const Tap& tap : taps) {
    if (tap.input != best && greater(channel[best], channel[tap.input]) != Truth::yes) maxima.push_back(tap.input);
  }
  return maxima;
}

template <class T>
void max_pool(const ops::MaxPool& op, Call& call, Numbers<T>& numbers) {
  const Elements<T> x = numbers.read(0);
  Results<T> y(call.node.output().size(), undefined<T>());
  std::vector<Integer> indices(call.node.has_output(ops::MaxPool::indices) ? y.size() : 0, undefined<Integer>());
  std::vector<std::pair<int64_t, int64_t>> rivals;  // An output's position, and another index that is right there.
  for_each_pooled(op, call, [&](const WindowPosition& window, int64_t channel, int64_t output) {
    T largest = x[channel + window.taps[0].input];
    for (const Tap& tap : window.taps.subspan(1)) largest = maximum(largest, x[channel + tap.input]);
    y[output] = maximum(largest, largest);  // A window of one NaN falls under the convention too.
    if (indices.empty()) return;
    const auto index_of = [&](int64_t offset) { return pooling_index(op, call.inputs.shape(0), channel + offset); };
    const Ints maxima = find_maxima<T>(x.subspan(channel), window.taps);
    const bool is_open = may_be_nan(largest) && call.takes_alternative(Convention::max_nan);
    indices[output] = {index_of(maxima[0]), !is_open};
    for (size_t i = 1; i < maxima.size(); ++i) rivals.emplace_back(output, index_of(maxima[i]));
  });
  numbers.write(ops::MaxPool::y, std::move(y));
  call.write(ops::MaxPool::indices, std::move(indices));
  for (const auto& [output, index] : rivals)
    call.may_also_be(ops::MaxPool::indices, output, static_cast<double>(index));
}

template <class T>
void average_pool(const ops::AveragePool& op, Call& call, Numbers<T>& numbers) {
  const Elements<T> x = numbers.read(0);
  Results<T> y(call.node.output().size(), undefined<T>());
  for_each_pooled(op, call, [&](const WindowPosition& window, int64_t channel, int64_t output) {
    Sum<T> sum;
    for (const Tap& tap : window.taps) sum.add(x[channel + tap.input]);
    int64_t count = op.count_include_pad ? window.padded_count : std::ssize(window.taps);
    const bool overhangs = op.count_include_pad && count < window.kernel_count;
    if (overhangs && call.takes_alternative(Convention::average_pool_ceil_divisor)) count = window.kernel_count;
    y[output] = sum.mean(count);
  });
  numbers.write(0, std::move(y));
}

template <class T>
void global_average_pool(const ops::GlobalAveragePool& op, Call& call, Numbers<T>& numbers) {
  const Elements<T> x = numbers.read(0);
  const Shape image = to_channels_first(call.inputs.shape(0), op.data_layout);
  const Ints strides = channels_first_strides(call.inputs.shape(0), op.data_layout);
  const int64_t pixels = extent_between(image, 2, image.size());
  Results<T> y(image[0] * image[1]);
  for (int64_t n = 0; n < image[0]; ++n) {
    for (int64_t c = 0; c < image[1]; ++c) {
      Sum<T> sum;
      for (int64_t pixel = 0; pixel < pixels; ++pixel)
        sum.add(x[n * strides[0] + c * strides[1] + pixel * strides.back()]);
      y[n * image[1] + c] = sum.mean(pixels);
    }
  }
  numbers.write(0, std::move(y));
}

template <class T>
void lp_pool(const ops::LpPool& op, Call& call, Numbers<T>& numbers) {
  const Elements<T> x = numbers.read(0);
  Results<T> y(call.node.output().size(), undefined<T>());
  for_each_pooled(op, call, [&](const WindowPosition& window, int64_t channel, int64_t output) {
    PNorm<T> sum(op.p);
    for (const Tap& tap : window.taps) sum.add(x[channel + tap.input]);
    // An average pooling times the window's size also rounds a reciprocal and two products.
    const T norm = sum.norm();
    y[output] = or_formula(norm, [&] { return rounded_once(rounded_once(rounded_once(norm))); });
  });
  numbers.write(0, std::move(y));
}

template <class T>
void global_pool(const ops::GlobalPool& op, Call& call, Numbers<T>& numbers) {
  if (op.function == ops::GlobalPool::Function::max) return max_pool(op.as_max_pool(call.inputs), call, numbers);
  lp_pool(op.as_lp_pool(call.inputs), call, numbers);
}

template <class T>
void add_pool(ArithmeticKernels<T>& table) {
  table.add(max_pool<T>);
  if constexpr (is_real<T>) {
    table.add(average_pool<T>);
    table.add(global_average_pool<T>);
    table.add(lp_pool<T>);
    table.add(global_pool<T>);
  }
}

}  // namespace assay::reference
