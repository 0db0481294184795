#pragma once

#include "backends/reference/call.h"
#include "backends/reference/kernels/activation.h"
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
  const std::span<const T> weights = numbers.read(ops::Conv::weights);
  const std::span<const T> bias = numbers.read(ops::Conv::bias);
  const Shape filter = to_channels_first(call.inputs.shape(ops::Conv::weights), op.data_layout);
  const WindowStrides strides =
      convolution_strides(call.inputs.shape(ops::Conv::x), call.node.output().shape, call, op.data_layout);
  const int64_t batch = call.node.output().shape[0];

  std::vector<T> y(call.node.output().size());
  for_each_window(op.axes(call.inputs), strides, [&](const WindowPosition& window) {
    for (int64_t n = 0; n < batch; ++n) {
      for (int64_t m = 0; m < filter[0]; ++m) {
        const int64_t first_channel = m / (filter[0] / op.group) * filter[1];
        Sum<T> sum;
        for (int64_t c = 0; c < filter[1]; ++c) {
          const T* channel = x.data() + n * strides.input[0] + (first_channel + c) * strides.input[1];
          const T* kernel = weights.data() + m * strides.kernel[0] + c * strides.kernel[1];
          for (const Tap& tap : window.taps) sum.add(channel[tap.input], kernel[tap.kernel]);
        }
        if (!bias.empty()) sum.add(bias[m]);
        y[n * strides.output[0] + m * strides.output[1] + window.output] =
            activate_if_fused(op.activation, sum.total());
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
