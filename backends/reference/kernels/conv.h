#pragma once

#include "backends/reference/call.h"
#include "backends/reference/kernels/activation.h"
#include "backends/reference/kernels/taps.h"
#include "engine/ops/conv.h"

namespace assay::reference {

template <class T>
void conv(const ops::Conv& op, Call& call, Numbers<T>& numbers) {
  const std::span<const T> x = numbers.read(ops::Conv::x);
  const std::span<const T> weights = numbers.read(ops::Conv::weights);
  const std::span<const T> bias = numbers.read(ops::Conv::bias);
  const Shape filter = to_channels_first(call.inputs.shape(ops::Conv::weights), op.data_layout);
  const WindowStrides strides{channels_first_strides(call.inputs.shape(ops::Conv::x), op.data_layout),
                              channels_first_strides(call.node.output().shape, op.data_layout),
                              channels_first_strides(call.inputs.shape(ops::Conv::weights), op.data_layout)};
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

template <class T>
void add_conv(ArithmeticKernels<T>& table) {
  if constexpr (is_real<T>) table.add(conv<T>);
}

}  // namespace assay::reference
