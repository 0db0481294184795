#include <algorithm>

#include "conformance/generate/ops/families.h"
#include "conformance/generate/products.h"
#include "conformance/generate/windows.h"
#include "engine/ops/conv.h"
#include "engine/ops/pool.h"

namespace assay {
namespace {

using AutoPad = ops::Window::AutoPad;

void conv(LayerBuilder& s) {
  const ProductValues values(s);
  ConvSizes sizes = draw_conv_sizes(s);
  const OutputSlot x = s.data(sizes.image, values.data(sizes.image[1] * 49));
  sizes.image = s.shape(x);
  ops::Conv op;
  const Shape filter = draw_filter(s, sizes, op);
  const int64_t depth = extent_between(filter, 1, filter.size());
  s.emit(op, {x, s.parameter(filter, values.weights(depth)),
              s.draw.percent(65) ? s.parameter(Shape{filter[0]}, values.bias(depth)) : OutputSlot{}});
}

// Appends one spatial axis to the attributes, and returns the kernel's extent.
int64_t draw_transposed_axis(Draw& draw, ops::ConvTranspose& op, int64_t input, bool may_grow) {
  ops::Window& window = op.window;
  const int64_t stride = may_grow ? draw.one_of({1, 1, 2, 2, 2, 3}) : 1;
  const int64_t dilation = may_grow && draw.percent(15) ? draw.between(2, 3) : 1;
  int64_t kernel = may_grow ? draw.one_of({1, 2, 2, 3, 3, 3, 4, 5}) : 1;
  // ONNX does not say where the zeros go when automatic padding would have to be negative.
  if (window.auto_pad == AutoPad::same_upper || window.auto_pad == AutoPad::same_lower)
    kernel = std::max(kernel, stride);
  const int64_t extra = draw.percent(35) ? draw.between(0, stride - 1) : 0;
  const int64_t full = (input - 1) * stride + (kernel - 1) * dilation + 1 + extra;
  const int64_t before = draw.between(0, std::min(kernel, full - 1));
  const int64_t most_after = std::min(kernel, full - 1 - before);
  const int64_t after = draw.percent(50) ? std::min(before, most_after) : draw.between(0, most_after);
  window.pads.insert(window.pads.begin() + std::ssize(window.strides), before);
  window.pads.push_back(after);
  window.kernel_shape.push_back(kernel);
  window.strides.push_back(stride);
  window.dilations.push_back(dilation);
  op.output_padding.push_back(extra);
  op.output_shape.push_back(full - before - after);
  return kernel;
}

void conv_transpose(LayerBuilder& s) {
  const ProductValues values(s);
  const ConvSizes sizes = draw_conv_sizes(s);
  const OutputSlot x = s.data(sizes.image, values.data(sizes.image[1] * 49));
  const Shape image = s.shape(x);
  ops::ConvTranspose op{{static_cast<AutoPad>(s.draw.weighted({70, 11, 11, 8}))}};
  if (sizes.is_grouped && image[1] > 0) op.group = s.draw.percent(35) ? image[1] : s.draw.divisor_of(image[1]);

  Shape filter{image[1], op.group > 1 ? std::min(sizes.features, s.draw.between(1, 3)) : sizes.features};
  int64_t products = element_count(image) * filter[1];
  for (size_t axis = 2; axis < image.size(); ++axis) {
    filter.push_back(draw_transposed_axis(s.draw, op, image[axis], products <= 20'000));
    products *= std::max(filter.back(), op.window.strides.back());
  }
  const bool is_explicit = op.window.auto_pad == AutoPad::not_set;
  if (op.window.auto_pad == AutoPad::valid || s.draw.percent(85)) op.output_shape.clear();
  if (!is_explicit || !op.output_shape.empty() || s.draw.percent(30)) op.window.pads.clear();
  if (s.draw.percent(40)) op.window.kernel_shape.clear();
  if (element_count(op.window.dilations) == 1 && s.draw.percent(70)) op.window.dilations.clear();
  if (std::ranges::max(op.output_padding) == 0 && s.draw.percent(70)) op.output_padding.clear();

  const int64_t depth = image[1] / op.group * extent_between(filter, 2, filter.size());
  s.emit(op, {x, s.parameter(filter, values.weights(depth)),
              s.draw.percent(65) ? s.parameter(Shape{filter[1] * op.group}, values.bias(depth)) : OutputSlot{}});
}

OutputSlot pooled_data(LayerBuilder& s) {
  const Shape proposal = draw_image(s, 4096);
  return s.data(proposal, is_float(s.dtype) ? s.numbers() : Values::anything());
}

void max_pool(LayerBuilder& s) {
  const OutputSlot x = pooled_data(s);
  const ops::MaxPool op{draw_window(s, s.shape(x), true), s.draw.percent(35), s.draw.percent(25)};
  s.emit(op, {x});
  // Few models ask for the indices, and fast paths do without them.
  if (s.draw.percent(85)) s.keep_first_result();
}

void average_pool(LayerBuilder& s) {
  const OutputSlot x = pooled_data(s);
  s.emit(ops::AveragePool{draw_window(s, s.shape(x), true), s.draw.percent(35), s.draw.percent(50)}, {x});
}

void global_average_pool(LayerBuilder& s) { s.emit(ops::GlobalAveragePool{}, {pooled_data(s)}); }

int64_t draw_norm_order(Draw& draw) { return draw.one_of({1, 2, 2, 2, 3, 4}); }

void lp_pool(LayerBuilder& s) {
  const OutputSlot x = pooled_data(s);
  s.emit(ops::LpPool{draw_window(s, s.shape(x), true), s.draw.percent(35), draw_norm_order(s.draw)}, {x});
}

void global_max_pool(LayerBuilder& s) { s.emit(ops::GlobalPool{ops::GlobalPool::Function::max}, {pooled_data(s)}); }

void global_lp_pool(LayerBuilder& s) {
  const ops::GlobalPool op{ops::GlobalPool::Function::lp, draw_norm_order(s.draw)};
  s.emit(op, {pooled_data(s)});
}

}  // namespace

Generators window_generators() {
  return {{"Conv", conv},
          {.op = "MaxPool", .add_layer = max_pool, .has_special_cases = true},
          {"AveragePool", average_pool},
          {"GlobalAveragePool", global_average_pool},
          {.op = "ConvTranspose", .add_layer = conv_transpose, .default_cases = 200},
          {.op = "LpPool", .add_layer = lp_pool, .default_cases = 100},
          {.op = "GlobalMaxPool", .add_layer = global_max_pool, .default_cases = 100, .has_special_cases = true},
          {.op = "GlobalLpPool", .add_layer = global_lp_pool, .default_cases = 60}};
}

}  // namespace assay
