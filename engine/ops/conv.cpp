#include "engine/ops/conv.h"

#include "engine/op/layout_rule.h"

namespace assay::ops {
namespace {

constexpr Rule group_divides{"group_divides", "group is at least 1 and divides both channel counts"};
constexpr Rule weight_channels{"weight_channels", "The weights have the input's channels per group"};
constexpr Rule kernel_matches{"kernel_matches", "kernel_shape agrees with the weights"};
constexpr Rule bias_shape{"bias_shape", "The bias has one entry for each output channel"};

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
  const Shape filter = to_channels_first(inputs.shape(weights), data_layout);
  const Ints kernel(filter.begin() + 2, filter.end());
  require(window.kernel_shape.empty() || window.kernel_shape == kernel, kernel_matches,
          "kernel_shape is {}, but the weights have {}", window.kernel_shape, kernel);
  return window.resolve(to_channels_first(inputs.shape(x), data_layout), kernel, false);
}

TensorTypes Conv::infer(const Operands& inputs) const {
  require_rank("X", inputs.shape(x), 3);
  require_rank("W", inputs.shape(weights), inputs.rank(x), inputs.rank(x));
  const Shape image = to_channels_first(inputs.shape(x), data_layout);
  const Shape filter = to_channels_first(inputs.shape(weights), data_layout);
  require(group >= 1 && image[1] % group == 0 && filter[0] % group == 0, group_divides,
          "{} input and {} output channels do not divide into {} groups", image[1], filter[0], group);
  require(filter[1] == image[1] / group, weight_channels, "the weights take {} channels, but each group has {}",
          filter[1], image[1] / group);
  if (inputs.has(bias)) require_shape("B", inputs.shape(bias), {filter[0]}, bias_shape);
  return {{inputs.dtype(x), from_channels_first(windowed_shape(image[0], filter[0], axes(inputs)), data_layout)}};
}

void Conv::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_image_op(*this, query, choice);
  choice.inputs[weights] = choice.inputs[x];
}

}  // namespace assay::ops
