#pragma once

#include "backends/reference/call.h"
#include "backends/reference/kernels/activation.h"
#include "backends/reference/kernels/matmul.h"
#include "backends/reference/kernels/taps.h"
#include "engine/ops/conv.h"

namespace assay::reference {

// Of a convolution from `input` to `output`, with the call's second input as its weights.
inline WindowStrides convolution_strides(const Shape& input, const Shape& output, const Call& call, Layout layout) {
  return {channels_first_strides(input, layout), channels_first_strides(output, layout),
          channels_first_strides(call.inputs.shape(1), layout)};
}

template <class T>
void conv(const ops::Conv& op, Call& call, Numbers<T>& numbers) {
  const std::span<const T> x = numbers.read(ops::Conv::x);
  const std::span<const T> bias = numbers.read(ops::Conv::bias);
  const Shape filter = to_channels_first(call.inputs.shape(ops::Conv::weights), op.data_layout);
  const int64_t channels = filter[1];
  // With the channels last, each tap of a filter is one dot product.
  const std::span<const T> given = numbers.read(ops::Conv::weights);
  const Factors<T> weights = op.data_layout == Layout::channels_last
                                 ? factors_of(given)
                                 : columns_of(given, channels, extent_between(filter, 2, filter.size()));
  WindowStrides strides =
      convolution_strides(call.inputs.shape(ops::Conv::x), call.node.output().shape, call, op.data_layout);
  strides.kernel = channels_first_strides(from_channels_first(filter, Layout::channels_last), Layout::channels_last);
  const int64_t batch = call.node.output().shape[0];

  std::vector<T> y(call.node.output().size());
  for_each_window(by_convention(op.axes(call.inputs), op.window, call), strides, [&](const WindowPosition& window) {
    for (int64_t n = 0; n < batch; ++n) {
      std::vector<Sum<T>> sums(filter[0]);
      for (const Tap& tap : channels > 0 ? window.taps : std::span<const Tap>()) {
        for (int64_t m = 0; m < filter[0]; ++m) {
          const int64_t first_channel = m / (filter[0] / op.group) * channels;
          const T* pixel = &x[n * strides.input[0] + first_channel * strides.input[1] + tap.input];
          add_products(sums[m], {pixel, channels, strides.input[1]}, weights, m * strides.kernel[0] + tap.kernel);
        }
      }
      for (int64_t m = 0; m < filter[0]; ++m) {
        if (!bias.empty()) sums[m].add(bias[m]);
        y[n * strides.output[0] + m * strides.output[1] + window.output] =
            activate_if_fused(op.activation, sums[m].total());
      }
    }
  });
  numbers.write(0, std::move(y));
}

// Goes through the windows of the convolution from Y to X, and adds each pixel of X to the sums under its window.
template <class T>
void conv_transpose(const ops::ConvTranspose& op, Call& call, Numbers<T>& numbers) {
  using Op = ops::ConvTranspose;
  const std::span<const T> x = numbers.read(Op::x);
  const std::span<const T> weights = numbers.read(Op::weights);
  const std::span<const T> bias = numbers.read(Op::bias);
  const Shape filter = to_channels_first(call.inputs.shape(Op::weights), op.data_layout);
  const TensorType& type = call.node.output();
  const WindowStrides strides = convolution_strides(type.shape, call.inputs.shape(Op::x), call, op.data_layout);

  std::vector<Sum<T>> sums(type.size());
  for_each_window(op.axes(call.inputs), strides, [&](const WindowPosition& window) {
    for_each_index({type.shape[0], filter[0], filter[1]}, [&](const Ints& index, int64_t /*position*/) {
      const int64_t c = index[1];
      const int64_t m = c / (filter[0] / op.group) * filter[1] + index[2];
      const T& pixel = x[index[0] * strides.output[0] + c * strides.output[1] + window.output];
      const T* kernel = &weights[c * strides.kernel[0] + index[2] * strides.kernel[1]];
      Sum<T>* channel = &sums[index[0] * strides.input[0] + m * strides.input[1]];
      for (const Tap& tap : window.taps) channel[tap.input].add(pixel, kernel[tap.kernel]);
    });
  });

  std::vector<T> y(sums.size());
  for (size_t i = 0; i < y.size(); ++i) {
    if (!bias.empty()) sums[i].add(bias[i / strides.input[1] % bias.size()]);
    y[i] = sums[i].total();
  }
  numbers.write(0, std::move(y));
}

template <class T>
void add_conv(ArithmeticKernels<T>& table) {
  if constexpr (is_real<T>) {
    table.add(conv<T>);
    table.add(conv_transpose<T>);
  }
}

}  // namespace assay::reference
