#include "engine/ops/conv.h"

#include <algorithm>

#include "engine/op/layout_rule.h"
#include "engine/ops/groups.h"

namespace assay::ops {
namespace {

constexpr Rule group_divides{"group_divides", "group is at least 1 and divides both channel counts"};
constexpr Rule weight_channels{"weight_channels", "The weights fit the input's channels"};
constexpr Rule kernel_matches{"kernel_matches", "kernel_shape agrees with the weights"};
constexpr Rule output_padding_range{"output_padding_range", "output_padding is below the stride or the dilation"};
constexpr Rule output_positive{"output_positive", "The input and the output have a pixel",
                               OpenRule{"ONNX does not say what an image with no pixel becomes"}};

Ints kernel_of(const Window& window, const Shape& weights, Layout layout) {
  const Shape filter = to_channels_first(weights, layout);
  Ints kernel(filter.begin() + 2, filter.end());
  if (window.kernel_shape.empty() || window.kernel_shape == kernel) return kernel;
  throw violation_of(kernel_matches, "kernel_shape is {}, but the weights have {}", window.kernel_shape, kernel)
      .expecting({.attribute = "kernel_shape", .found = window.kernel_shape, .fitting = kernel});
}

}  // namespace

const Schema& Conv::schema() const {
  static const Schema schema{.name = "Conv",
                             .rule_prefix = "conv",
                             .inputs = {{"X", dtypes::floats}, {"W"}, Port{"B"}.optional()},
                             .outputs = {{"Y"}},
                             .rules = Window::rules_with({group_divides, weight_channels, kernel_matches, bias_shape}),
                             .history = {bf16_from_22}};
  return schema;
}

void Conv::fields(Fields& f) {
  window.fields(f, Fields::Use::optional);
  f("group", group);
  f(Fields::internal("layout"), data_layout, layout_names);
  list_fused_activation(f, activation);
}

WindowAxes Conv::axes(const Operands& inputs) const {
  const Ints kernel = kernel_of(window, inputs.shape(weights), data_layout);
  return window.resolve(to_channels_first(inputs.shape(x), data_layout), kernel, false);
}

TensorTypes Conv::infer(const Operands& inputs) const {
  require_rank("X", inputs.shape(x), 3);
  require_rank("W", inputs.shape(weights), inputs.rank(x), inputs.rank(x));
  const Shape image = to_channels_first(inputs.shape(x), data_layout);
  const Shape filter = to_channels_first(inputs.shape(weights), data_layout);
  require(group >= 1 && image[1] % group == 0 && filter[0] % group == 0, group_divides,
          "{} input and {} output channels do not divide into {} groups", image[1], filter[0], group);
  for (const Shape& grouped : {image, filter}) require_addressable_groups(grouped, group);
  require(filter[1] == image[1] / group, weight_channels, "the weights take {} channels, but each group has {}",
          filter[1], image[1] / group);
  if (inputs.has(bias)) require_shape("B", inputs, bias, {filter[0]}, bias_shape);
  return {{inputs.dtype(x), from_channels_first(windowed_shape(image[0], filter[0], axes(inputs)), data_layout)}};
}

void Conv::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_image_op(*this, query, choice);
  choice.inputs[weights] = choice.inputs[x];
}

const Schema& ConvTranspose::schema() const {
  static const Schema schema{
      .name = "ConvTranspose",
      .rule_prefix = "conv_transpose",
      .inputs = {{"X", dtypes::floats}, {"W"}, Port{"B"}.optional()},
      .outputs = {{"Y"}},
      .rules = Window::list_rules_with(
          {group_divides, weight_channels, kernel_matches, Conv::bias_shape, output_padding_range, output_positive}),
      .history = {bf16_from_22}};
  return schema;
}

void ConvTranspose::fields(Fields& f) {
  window.fields(f, Fields::Use::optional);
  f("group", group);
  f({"output_padding", Role::per_spatial_axis}, output_padding);
  f({"output_shape", Role::extents}, output_shape);
  f(Fields::internal("layout"), data_layout, layout_names);
}

WindowAxes ConvTranspose::axes(const Operands& inputs) const {
  using AutoPad = Window::AutoPad;
  WindowAxes resolved = window.declared_axes(to_channels_first(inputs.shape(x), data_layout),
                                             kernel_of(window, inputs.shape(weights), data_layout));
  Window::require_length("output_padding", output_padding, resolved.size());
  Window::require_length("output_shape", output_shape, resolved.size());
  const bool is_same = window.auto_pad == AutoPad::same_upper || window.auto_pad == AutoPad::same_lower;
  for (size_t i = 0; i < resolved.size(); ++i) {
    WindowAxis& axis = resolved[i];
    axis.output = axis.input;
    const int64_t extra = output_padding.empty() ? 0 : output_padding[i];
    require(extra >= 0 && extra < std::max(axis.stride, axis.dilation), output_padding_range, "output_padding is {}",
            output_padding);
    const int64_t covered = checked_add(checked_mul(axis.output - 1, axis.stride), axis.span());
    const int64_t full = checked_add(covered, extra);
    axis.input = !output_shape.empty() ? output_shape[i]
                 : is_same             ? checked_mul(axis.output, axis.stride)
                                       : checked_add(full, -checked_add(axis.before, axis.after));
    require(axis.output >= 1 && axis.input >= 1, output_positive, "an extent of {} becomes {}", axis.output,
            axis.input);
    if (is_same || !output_shape.empty()) {
      // A negative total adds zeros. For a bare output_shape, ONNX's evaluator and the runtimes put them all at the
      // end.
      const int64_t total = is_same ? full - axis.input : std::max<int64_t>(0, full - axis.input);
      const int64_t half = total >> 1;  // Rounded down.
      axis.before = window.auto_pad == AutoPad::same_upper ? half : total - half;
    }
    axis.after = covered - axis.before - axis.input;
  }
  return resolved;
}

TensorTypes ConvTranspose::infer(const Operands& inputs) const {
  require_rank("X", inputs.shape(x), 3);
  require_rank("W", inputs.shape(weights), inputs.rank(x), inputs.rank(x));
  const Shape image = to_channels_first(inputs.shape(x), data_layout);
  const Shape filter = to_channels_first(inputs.shape(weights), data_layout);
  require(group >= 1 && image[1] % group == 0, group_divides, "{} input channels do not divide into {} groups",
          image[1], group);
  for (const Shape& grouped : {image, filter}) require_addressable_groups(grouped, group);
  require(filter[0] == image[1], weight_channels, "the weights take {} channels, but X has {}", filter[0], image[1]);
  Shape shape{image[0], checked_mul(filter[1], group)};
  if (inputs.has(bias)) require_shape("B", inputs, bias, {shape[1]}, Conv::bias_shape);
  for (const WindowAxis& axis : axes(inputs)) shape.push_back(axis.input);
  return {{inputs.dtype(x), from_channels_first(shape, data_layout)}};
}

void ConvTranspose::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_image_op(*this, query, choice);
  choice.inputs[weights] = choice.inputs[x];
}

Numerics Conv::numerics(const Operands& inputs) const {
  return {.multiplies_matrices = true, .product_terms = extent_between(inputs.shape(weights), 1, inputs.rank(weights))};
}

Numerics ConvTranspose::numerics(const Operands& inputs) const {
  const Shape filter = to_channels_first(inputs.shape(weights), data_layout);
  return {.multiplies_matrices = true, .product_terms = filter[0] / group * extent_between(filter, 2, filter.size())};
}

// ONNX's shape inference takes a negative padding as none.
std::optional<OtherShape> ConvTranspose::other_shape(const Operands& inputs) const {
  if (!output_shape.empty()) return std::nullopt;
  const WindowAxes resolved = axes(inputs);
  ConvTranspose unpadded = *this;
  bool is_shorter = false;
  for (size_t i = 0; i < resolved.size(); ++i) {
    const int64_t padding = resolved[i].before + resolved[i].after + (output_padding.empty() ? 0 : output_padding[i]);
    unpadded.output_shape.push_back(resolved[i].input + std::min<int64_t>(padding, 0));
    is_shorter = is_shorter || padding < 0;
  }
  return is_shorter ? std::optional(OtherShape{Convention::conv_transpose_extent, unpadded}) : std::nullopt;
}

}  // namespace assay::ops
