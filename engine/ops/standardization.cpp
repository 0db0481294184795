#include "engine/ops/standardization.h"

#include <algorithm>

#include "engine/op/layout_rule.h"
#include "engine/ops/groups.h"

namespace assay::ops {
namespace {

using StandardPorts = Standardization;

constexpr Rule parameters_broadcast{"parameter_shape", "The scale and the bias broadcast to the input"};
constexpr Rule parameters_per_channel{"per_channel", "The scale and the bias have one entry for each channel"};
constexpr Rule num_groups_divides{"group_divides", "num_groups is at least 1 and divides the channels"};
constexpr Rule size_positive{"size_positive", "size is at least 1"};
constexpr Rule norm_order_known{"norm_order", "p is 1 or 2"};

Standardization over_groups(const Shape& input, Layout layout, int64_t groups, int64_t members, float epsilon) {
  const Shape image = to_channels_first(input, layout);
  const int64_t pixels = extent_between(image, 2, image.size());
  if (layout == Layout::channels_last) {
    return {{image[0], pixels, groups, members}, {1, 1, groups, members}, {1, 1, groups, members}, {1, 3}, epsilon};
  }
  return {{image[0], groups, members, pixels}, {1, groups, members, 1}, {1, groups, members, 1}, {2, 3}, epsilon};
}

Standardization over_last_axes(const Schema& schema, const Operands& inputs, int64_t axis, float epsilon) {
  const Shape& shape = inputs.shape(StandardPorts::x);
  const auto view = [&](size_t input) {
    const Shape given = inputs.has(input) ? inputs.shape(input) : Shape{};
    require(broadcast(given, shape) == shape, parameters_broadcast, "{} has shape {}, and X has {}",
            schema.input(input).name, given, shape);
    return with_leading_ones(given, shape.size());
  };
  Ints axes = identity_permutation(shape.size());
  axes.erase(axes.begin(), axes.begin() + static_cast<int64_t>(checked_axis(axis, shape.size())));
  return {shape, view(StandardPorts::scale), view(StandardPorts::bias), axes, epsilon};
}

int64_t channels_of(const Operands& inputs, Layout layout) {
  return to_channels_first(inputs.shape(StandardPorts::x), layout)[1];
}

void require_per_channel(const Operands& inputs, Layout layout) {
  require_shape("the scale", inputs.shape(StandardPorts::scale), {channels_of(inputs, layout)}, parameters_per_channel);
  require_shape("the bias", inputs.shape(StandardPorts::bias), {channels_of(inputs, layout)}, parameters_per_channel);
}

void refuse_narrow_stash(DType stash_type) {
  require(is_float(stash_type), rules::attribute, "stash_type is {}", stash_type);
  if (size_of(stash_type) < 4) throw Unsupported(Why::attribute, text("statistics in {} are unsupported", stash_type));
}

}  // namespace

const Schema& LayerNormalization::schema() const {
  static const Schema schema{.name = "LayerNormalization",
                             .rule_prefix = "layer_normalization",
                             .inputs = {{"X", dtypes::floats}, {"Scale"}, Port{"B"}.optional()},
                             .outputs = {{"Y"}, Port{"Mean"}.optional(), Port{"InvStdDev"}.optional()},
                             .rules = {rules::axis_range, parameters_broadcast}};
  return schema;
}

void LayerNormalization::fields(Fields& f) {
  f("axis", axis);
  f("epsilon", epsilon);
  f("stash_type", stash_type);
}

Standardization LayerNormalization::standardization(const Operands& inputs) const {
  return over_last_axes(schema(), inputs, axis, epsilon);
}

TensorTypes LayerNormalization::infer(const Operands& inputs) const {
  require(stash_type != DType::f64, rules::attribute, "stash_type is {}", stash_type);
  refuse_narrow_stash(stash_type);
  TensorType statistics{stash_type, inputs.shape(StandardPorts::x)};
  for (const int64_t reduced : standardization(inputs).axes) statistics.shape[reduced] = 1;
  return {inputs.type(StandardPorts::x), statistics, statistics};
}

const Schema& RMSNormalization::schema() const {
  static const Schema schema{.name = "RMSNormalization",
                             .rule_prefix = "rms_normalization",
                             .oldest_opset = 23,
                             .inputs = {{"X", dtypes::floats}, {"scale"}},
                             .outputs = {{"Y"}},
                             .rules = {rules::axis_range, parameters_broadcast}};
  return schema;
}

void RMSNormalization::fields(Fields& f) {
  f("axis", axis);
  f("epsilon", epsilon);
  f("stash_type", stash_type);
}

Standardization RMSNormalization::standardization(const Operands& inputs) const {
  return over_last_axes(schema(), inputs, axis, epsilon);
}

TensorTypes RMSNormalization::infer(const Operands& inputs) const {
  refuse_narrow_stash(stash_type);
  return {{inputs.dtype(StandardPorts::x), standardization(inputs).shape}};
}

// Any order serves in which the normalized axes stay last.
void RMSNormalization::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  const Ints axes = standardization(query.inputs).axes;
  if (std::ranges::min(physical_axes(axes, query.held[0])) == axes.front()) {
    choice.follow_first_input(query);
    choice.inputs[StandardPorts::scale] = query.held[0];
  }
}

const Schema& InstanceNormalization::schema() const {
  static const Schema schema{.name = "InstanceNormalization",
                             .rule_prefix = "instance_normalization",
                             .inputs = {{"input", dtypes::floats}, {"scale"}, {"B"}},
                             .outputs = {{"output"}},
                             .rules = {rules::rank, parameters_per_channel}};
  return schema;
}

void InstanceNormalization::fields(Fields& f) {
  f("epsilon", epsilon);
  f(Fields::internal("layout"), data_layout, layout_names);
}

Standardization InstanceNormalization::standardization(const Operands& inputs) const {
  return over_groups(inputs.shape(StandardPorts::x), data_layout, channels_of(inputs, data_layout), 1, epsilon);
}

TensorTypes InstanceNormalization::infer(const Operands& inputs) const {
  require_rank("input", inputs.shape(StandardPorts::x), 3);
  require_per_channel(inputs, data_layout);
  return {inputs.type(StandardPorts::x)};
}

void InstanceNormalization::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_image_op(*this, query, choice);
}

const Schema& GroupNormalization::schema() const {
  static const Schema schema{
      .name = "GroupNormalization",
      .rule_prefix = "group_normalization",
      .oldest_opset = 21,  // ONNX has withdrawn the form of opset 18, with a scale for each group.
      .inputs = {{"X", dtypes::floats}, {"scale"}, {"bias"}},
      .outputs = {{"Y"}},
      .rules = {rules::rank, num_groups_divides, parameters_per_channel, rules::size_overflow}};
  return schema;
}

void GroupNormalization::fields(Fields& f) {
  f(Fields::required("num_groups"), groups);
  f("epsilon", epsilon);
  f("stash_type", stash_type);
  f(Fields::internal("layout"), data_layout, layout_names);
}

Standardization GroupNormalization::standardization(const Operands& inputs) const {
  return over_groups(inputs.shape(StandardPorts::x), data_layout, groups, channels_of(inputs, data_layout) / groups,
                     epsilon);
}

TensorTypes GroupNormalization::infer(const Operands& inputs) const {
  refuse_narrow_stash(stash_type);
  require_rank("X", inputs.shape(StandardPorts::x), 2);
  const int64_t channels = channels_of(inputs, data_layout);
  require(groups >= 1 && channels % groups == 0, num_groups_divides, "{} channels do not divide into {} groups",
          channels, groups);
  require_addressable_groups(inputs.shape(StandardPorts::x), groups);
  require_per_channel(inputs, data_layout);
  return {inputs.type(StandardPorts::x)};
}

void GroupNormalization::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_image_op(*this, query, choice);
}

bool stashes_in_f32(const Operator& op) {
  const auto* group = op.as<GroupNormalization>();
  const auto* rms = op.as<RMSNormalization>();
  return op.is<LayerNormalization>() || (rms != nullptr && rms->stash_type == DType::f32) ||
         (group != nullptr && group->stash_type == DType::f32);
}

const Schema& LRN::schema() const {
  static const Schema schema{.name = "LRN",
                             .rule_prefix = "lrn",
                             .inputs = {{"X", dtypes::floats}},
                             .outputs = {{"Y"}},
                             .rules = {rules::rank, size_positive}};
  return schema;
}

void LRN::fields(Fields& f) {
  f(Fields::required("size"), size);
  f("alpha", alpha);
  f("beta", beta);
  f("bias", bias);
  f(Fields::internal("axis"), axis);
}

TensorTypes LRN::infer(const Operands& inputs) const {
  require_rank("X", inputs.shape(0), 3);
  require(size >= 1, size_positive, "size is {}", size);
  return {inputs.type(0)};
}

void LRN::layout(const LayoutQuery& query, LayoutChoice& choice) const { lay_out_axis_op(*this, query, choice); }

const Schema& LpNormalization::schema() const {
  static const Schema schema{.name = "LpNormalization",
                             .rule_prefix = "lp_normalization",
                             .inputs = {{"input", dtypes::floats}},
                             .outputs = {{"output"}},
                             .rules = {rules::axis_range, norm_order_known}};
  return schema;
}

void LpNormalization::fields(Fields& f) {
  f("axis", axis);
  f("p", p);
}

TensorTypes LpNormalization::infer(const Operands& inputs) const {
  checked_axis(axis, inputs.rank(0));
  require(p == 1 || p == 2, norm_order_known, "p is {}", p);
  return {inputs.type(0)};
}

void LpNormalization::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_axis_op(*this, query, choice);
}

}  // namespace assay::ops
