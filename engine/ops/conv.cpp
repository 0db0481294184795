#include "engine/ops/conv.h"

#include <algorithm>

#include "engine/op/layout_rule.h"
#include "engine/ops/groups.h"

namespace assay::ops {
namespace {

constexpr Rule group_divides{"group_divides", "group is at least 1 and divides both channel counts"};
constexpr Rule weight_channels{"weight_channels", "The weights fit the input's channels"};
constexpr Rule kernel_matches{"kernel_matches", "kernel_shape agrees with the weights"};
constexpr Rule bias_shape{"bias_shape", "The bias has one entry for each output channel"};
constexpr Rule output_padding_range{"output_padding_range", "output_padding is below the stride or the dilation"};
constexpr Rule output_positive{"output_positive", "The input and the output have a pixel"};

Ints kernel_of(const Window& window, const Shape& weights, Layout layout) {
  const Shape filter = to_channels_first(weights, layout);
  Ints kernel(filter.begin() + 2, filter.end());
  require(window.kernel_shape.empty() || window.kernel_shape == kernel, kernel_matches,
          "kernel_shape is {}, but the weights have {}", window.kernel_shape, kernel);
  return kernel;
}

}  // namespace

const Schema& Conv::schema() const {
  static const Schema schema{.name = "Conv",
                             .rule_prefix = "conv",
                             .inputs = {{"X", dtypes::floats}, {"W"}, Port{"B"}.optional()},
                             .outputs = {{"Y"}},
                             .rules = Window::rules_with({group_divides, weight_channels, kernel_matches, bias_shape})};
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
  if (inputs.has(bias)) require_shape("B", inputs.shape(bias), {filter[0]}, bias_shape);
  return {{inputs.dtype(x), from_channels_first(windowed_shape(image[0], filter[0], axes(inputs)), data_layout)}};
}

void Conv::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_image_op(*this, query, choice);
  choice.inputs[weights] = choice.inputs[x];
}

const Schema& ConvTranspose::schema() const {
  static const Schema schema{.name = "ConvTranspose",
                             .rule_prefix = "conv_transpose",
                             .inputs = {{"X", dtypes::floats}, {"W"}, Port{"B"}.optional()},
                             .outputs = {{"Y"}},
                             .rules = Window::list_rules_with({group_divides, weight_channels, kernel_matches,
                                                               bias_shape, output_padding_range, output_positive})};
  return schema;
}

void ConvTranspose::fields(Fields& f) {
  window.fields(f, Fields::Use::optional);
  f("group", group);
  f("output_padding", output_padding);
  f("output_shape", output_shape);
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
      const int64_t total = std::max<int64_t>(0, full - axis.input);
      axis.before = window.auto_pad == AutoPad::same_upper ? total / 2 : total - total / 2;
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
  if (inputs.has(bias)) require_shape("B", inputs.shape(bias), {shape[1]}, bias_shape);
  for (const WindowAxis& axis : axes(inputs)) shape.push_back(axis.input);
  return {{inputs.dtype(x), from_channels_first(shape, data_layout)}};
}

void ConvTranspose::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_image_op(*this, query, choice);
  choice.inputs[weights] = choice.inputs[x];
}

}  // namespace assay::ops
