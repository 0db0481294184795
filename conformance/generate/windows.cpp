#include "conformance/generate/windows.h"

#include <algorithm>

namespace assay {
namespace {

using AutoPad = ops::Window::AutoPad;

// Which of these attributes depart from their defaults. Deciding that for all axes at once gives the plain
// windows, which take the fast paths, their due share.
struct WindowStyle {
  AutoPad auto_pad;
  bool is_strided;
  bool is_dilated;
  bool is_padded;
  bool reads_input;  // Pooling has no value for a window that lies wholly in the padding.
};

ops::WindowAxis draw_axis(Draw& draw, const WindowStyle& style, int64_t input, int64_t longest_kernel) {
  ops::WindowAxis axis{.input = input, .stride = 1, .dilation = 1};
  axis.kernel = std::min(longest_kernel, draw.one_of<int64_t>({1, 1, 2, 2, 3, 3, 3, 3, 4, 5, 7}));
  if (style.is_strided) axis.stride = draw.one_of({1, 2, 2, 2, 3, 4});
  if (style.is_dilated) axis.dilation = std::min(draw.one_of<int64_t>({1, 2, 2, 3}), style.reads_input ? input : 3);
  if (style.auto_pad == AutoPad::same_upper || style.auto_pad == AutoPad::same_lower) return axis;

  const bool is_far = style.is_padded && draw.percent(10);
  for (;; --axis.kernel) {
    const int64_t most = !style.is_padded ? 0 : !is_far ? axis.kernel - 1 : axis.span() + (style.reads_input ? -1 : 1);
    axis.before = draw.between(0, most);
    axis.after = draw.percent(50) ? axis.before : draw.between(0, most);
    if (axis.span() <= input + axis.before + axis.after) return axis;
  }
}

size_t draw_image_rank(LayerBuilder& s) { return s.is_in_graph() || s.draw.percent(70) ? s.rank(3, 5) : 4; }

Shape with_pixels(Shape image) {
  for (size_t axis = 2; axis < image.size(); ++axis) {
    if (image[axis] == 0) std::swap(image[axis], image[0]);
  }
  return image;
}

}  // namespace

ops::Window draw_window(LayerBuilder& s, const Shape& image, bool reads_input) {
  ops::Window window{.auto_pad = static_cast<AutoPad>(s.draw.weighted({70, 11, 11, 8}))};
  const WindowStyle style{window.auto_pad, s.draw.percent(45), s.draw.percent(25),
                          window.auto_pad == AutoPad::not_set && s.draw.percent(65), reads_input};
  const size_t count = image.size() - 2;
  const bool is_pointwise = !reads_input && s.draw.percent(12);
  const int64_t longest_kernel = is_pointwise ? 1 : count == 3 || element_count(image) > 1024 ? 3 : 7;
  window.pads.resize(2 * count);
  for (size_t i = 0; i < count; ++i) {
    // A huge tensor is there for its one long axis, and must not grow along the others.
    const bool stays_flat = s.size == SizeClass::huge && image[i + 2] == 1;
    const ops::WindowAxis axis =
        draw_axis(s.draw, stays_flat ? WindowStyle{} : style, image[i + 2], stays_flat ? 1 : longest_kernel);
    window.kernel_shape.push_back(axis.kernel);
    window.strides.push_back(axis.stride);
    window.dilations.push_back(axis.dilation);
    window.pads[i] = axis.before;
    window.pads[count + i] = axis.after;
  }
  if (!style.is_strided && s.draw.percent(60)) window.strides.clear();
  if (!style.is_dilated && s.draw.percent(70)) window.dilations.clear();
  if (!style.is_padded && (window.auto_pad != AutoPad::not_set || s.draw.percent(60))) window.pads.clear();
  return window;
}

Shape draw_image(LayerBuilder& s, int64_t most_elements) {
  return with_pixels(s.extents(draw_image_rank(s), most_elements));
}

ConvSizes draw_conv_sizes(LayerBuilder& s) {
  Shape image = s.extents(draw_image_rank(s) + 1, 24'000);
  const int64_t features = image.back();
  image.pop_back();
  image = with_pixels(image);
  const bool is_grouped = s.draw.percent(40);
  if (is_grouped && image[1] < 8) image[1] *= s.draw.between(1, 3);
  return {image, features, is_grouped};
}

Shape draw_filter(LayerBuilder& s, const ConvSizes& sizes, ops::Conv& op) {
  const Shape& image = sizes.image;
  int64_t features = sizes.features;
  op.window = draw_window(s, image, false);
  if (sizes.is_grouped && image[1] > 0) op.group = s.draw.percent(45) ? image[1] : s.draw.divisor_of(image[1]);
  if (op.group > 1) features = op.group * (op.group < 8 && features <= 17 ? features : s.draw.one_of({1, 1, 2}));

  Shape filter{features, image[1] / op.group};
  filter.insert(filter.end(), op.window.kernel_shape.begin(), op.window.kernel_shape.end());
  if (s.draw.percent(40)) op.window.kernel_shape.clear();
  return filter;
}

}  // namespace assay
