#pragma once

#include "backends/reference/call.h"
#include "backends/reference/kernels/activation.h"
#include "backends/reference/kernels/filter_sums.h"
#include "backends/reference/kernels/taps.h"
#include "engine/ops/conv.h"

namespace assay::reference {

// Of a convolution from `input` to `output`, with the call's second input as its weights.
inline WindowStrides convolution_strides(const Shape& input, const Shape& output, const Call& call, Layout layout) {
  return {channels_first_strides(input, layout), channels_first_strides(output, layout),
          channels_first_strides(call.inputs.shape(1), layout)};
}

// Some of a tensor's channels, each with all its pixels.
struct ChannelBlock {
  int64_t first;
  int64_t channels;
  int64_t channel_stride;
  int64_t pixels;
  int64_t pixel_stride;

  // At one pixel, of the finite elements.
  template <class T>
  double sum_of_squares(Elements<T> tensor, int64_t pixel) const {
    double squares = 0;
    for (int64_t c = 0; c < channels; ++c) {
      const double value = value_of(tensor[first + c * channel_stride + pixel * pixel_stride]);
      if (std::isfinite(value)) squares += value * value;
    }
    return squares;
  }
};

// A transform mixes the pixels of a tile, or of the whole image, so its error follows the largest of them times the
// filter's length. This holds that product for each batch item and filter, if a backend may use a transform.
template <class T>
class TransformSizes {
 public:
  // filter(m) is the block of the weights that makes output channel m.
  template <class Filter>
  TransformSizes(Call& call, Numbers<T>& numbers, Layout layout, int64_t groups, Filter filter) : groups_(groups) {
    if constexpr (is_real<T>) {
      const int64_t filters = to_channels_first(call.node.output().shape, layout)[1];
      if (!may_use_other_formulas<T>() || filter(0).pixels < 2 || filter(0).channels == 0) return;
      const Shape image = to_channels_first(call.inputs.shape(0), layout);
      const Ints strides = channels_first_strides(call.inputs.shape(0), layout);
      const int64_t channels = image[1] / groups;
      for (int64_t i = 0; i < image[0] * groups; ++i) {
        const ChannelBlock block{i / groups * strides[0] + i % groups * channels * strides[1], channels, strides[1],
                                 extent_between(image, 2, image.size()), strides.back()};
        double largest = 0;
        for (int64_t p = 0; p < block.pixels; ++p)
          largest = std::max(largest, block.sum_of_squares<T>(numbers.read(0), p));
        pixels_.push_back(std::sqrt(largest / static_cast<double>(channels)));
      }
      for (int64_t m = 0; m < filters; ++m) {
        const ChannelBlock block = filter(m);
        double squares = 0;
        for (int64_t p = 0; p < block.pixels; ++p) squares += block.sum_of_squares<T>(numbers.read(1), p);
        lengths_.push_back(std::sqrt(squares));
      }
    }
  }

  T applied_to(const T& sum, int64_t n, int64_t group, int64_t m) const {
    return lengths_.empty() ? sum : transformed(sum, pixels_[n * groups_ + group] * lengths_[m]);
  }

 private:
  int64_t groups_;
  std::vector<double> pixels_;
  std::vector<double> lengths_;
};

template <class T>
void conv(const ops::Conv& op, Call& call, Numbers<T>& numbers) {
  const Elements<T> x = numbers.read(ops::Conv::x);
  const Elements<T> bias = numbers.read(ops::Conv::bias);
  const Shape filter = to_channels_first(call.inputs.shape(ops::Conv::weights), op.data_layout);
  const int64_t channels = filter[1];
  const int64_t taps = extent_between(filter, 2, filter.size());
  const int64_t group_filters = filter[0] / op.group;
  WindowStrides strides =
      convolution_strides(call.inputs.shape(ops::Conv::x), call.node.output().shape, call, op.data_layout);
  const TransformSizes<T> transform(call, numbers, op.data_layout, op.group, [&](int64_t m) {
    return ChannelBlock{m * strides.kernel[0], channels, strides.kernel[1], taps, strides.kernel.back()};
  });
  // With the channels last, each tap of a filter is one dot product.
  const Factors<T> weights(numbers.read(ops::Conv::weights), channels,
                           op.data_layout == Layout::channels_last ? 1 : taps);
  strides.kernel = channels_first_strides(from_channels_first(filter, Layout::channels_last), Layout::channels_last);

  const FilterLayout layout{.batch = call.node.output().shape[0],
                            .groups = op.group,
                            .channels = channels,
                            .filters = group_filters,
                            .item_stride = strides.input[0],
                            .channel_stride = strides.input[1],
                            .group_step = group_filters * strides.kernel[0],
                            .filter_step = strides.kernel[0],
                            .tap_step = 1};
  Results<T> y(call.node.output().size());
  FilterSums<T> sums(x, weights, layout, [&](const auto& at, Sum<T>& sum) {
    if (!bias.empty()) sum.add(bias[at.channel]);
    y[at.item * strides.output[0] + at.channel * strides.output[1] + at.pixel] =
        activate_if_fused(op.activation, transform.applied_to(sum.total(), at.item, at.group, at.channel));
  });
  for_each_window(by_convention(op.axes(call.inputs), op.window, call), strides,
                  [&](const WindowPosition& window) { sums.add_pixel(window.output, window.taps); });
  sums.finish();
  numbers.write(0, std::move(y));
}

// The layer's axes, under the convention that the call takes for an output that is longer than its windows.
inline ops::WindowAxes transposed_axes(const ops::ConvTranspose& op, Call& call) {
  ops::WindowAxes axes = op.axes(call.inputs);
  for (size_t i = 0; i < axes.size(); ++i) {
    ops::WindowAxis& axis = axes[i];
    const int64_t total = axis.before + axis.after + (op.output_padding.empty() ? 0 : op.output_padding[i]);
    const int64_t other_before = axis.before < 0 ? 0 : total - (total >> 1);
    if (total < 0 && other_before != axis.before && call.takes_alternative(Convention::conv_transpose_zeros)) {
      axis.after += axis.before - other_before;
      axis.before = other_before;
    }
  }
  return axes;
}

// The windows are those of the convolution from Y to X. Each pixel of X is added to the pixels of Y under its window.
template <class T>
void conv_transpose(const ops::ConvTranspose& op, Call& call, Numbers<T>& numbers) {
  using Op = ops::ConvTranspose;
  const Elements<T> x = numbers.read(Op::x);
  const Elements<T> bias = numbers.read(Op::bias);
  const Shape filter = to_channels_first(call.inputs.shape(Op::weights), op.data_layout);
  const Shape image = to_channels_first(call.node.output().shape, op.data_layout);
  const WindowStrides strides =
      convolution_strides(call.node.output().shape, call.inputs.shape(Op::x), call, op.data_layout);
  const int64_t channels = filter[0] / op.group;
  const int64_t columns = extent_between(filter, 1, filter.size());
  const Factors<T> weights(numbers.read(Op::weights), channels, columns);
  const TransformSizes<T> transform(call, numbers, op.data_layout, op.group, [&](int64_t m) {
    return ChannelBlock{m / filter[1] * channels * columns + m % filter[1] * strides.kernel[1], channels, columns,
                        columns / filter[1], strides.kernel.back()};
  });

  // For each pixel of Y, the pixels of X that reach it, and by which tap.
  std::vector<std::vector<Tap>> sources(extent_between(image, 2, image.size()));
  for_each_window(transposed_axes(op, call), strides, [&](const WindowPosition& window) {
    for (const Tap& tap : window.taps) sources[tap.input / strides.input.back()].push_back({window.output, tap.kernel});
  });

  const FilterLayout layout{.batch = image[0],
                            .groups = op.group,
                            .channels = channels,
                            .filters = filter[1],
                            .item_stride = strides.output[0],
                            .channel_stride = strides.output[1],
                            .group_step = columns * channels,
                            .filter_step = strides.kernel[1] * channels,
                            .tap_step = channels};
  Results<T> y(call.node.output().size());
  FilterSums<T> sums(x, weights, layout, [&](const auto& at, Sum<T>& sum) {
    if (!bias.empty()) sum.add(bias[at.channel]);
    y[at.item * strides.input[0] + at.channel * strides.input[1] + at.pixel] =
        transform.applied_to(sum.total(), at.item, at.group, at.channel);
  });
  for (int64_t pixel = 0; pixel < std::ssize(sources); ++pixel)
    sums.add_pixel(pixel * strides.input.back(), sources[pixel]);
  sums.finish();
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
