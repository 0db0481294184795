#include "engine/ops/normalization.h"

#include <algorithm>

#include "engine/op/layout_rule.h"
#include "engine/op/opset_nodes.h"
#include "engine/ops/groups.h"
#include "engine/ops/image_rank.h"

namespace assay::ops {
namespace {

using StandardPorts = Standardization;

constexpr Rule parameters_broadcast{"parameter_shape", "The scale and the bias broadcast to the input"};
constexpr Rule parameters_per_channel{"per_channel", "The scale and the bias have one entry for each channel"};
constexpr Rule num_groups_divides{"group_divides", "num_groups is at least 1 and divides the channels"};
constexpr Rule size_positive{"size_positive", "size is at least 1", OpenRule{"ONNX gives size no range"}};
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
    if (broadcast(given, shape) == shape) return with_leading_ones(given, shape.size());
    throw violation_of(parameters_broadcast, "{} has shape {}, and X has {}", schema.input(input).name, given, shape)
        .expecting_either(StandardPorts::x, shape, input, given);
  };
  Ints axes = identity_permutation(shape.size());
  axes.erase(axes.begin(), axes.begin() + static_cast<int64_t>(checked_axis(axis, shape.size())));
  return {shape, view(StandardPorts::scale), view(StandardPorts::bias), axes, epsilon};
}

int64_t channels_of(const Operands& inputs, Layout layout) {
  return to_channels_first(inputs.shape(StandardPorts::x), layout)[1];
}

void require_per_channel(const Operands& inputs, Layout layout) {
  require_shape("the scale", inputs, StandardPorts::scale, {channels_of(inputs, layout)}, parameters_per_channel);
  require_shape("the bias", inputs, StandardPorts::bias, {channels_of(inputs, layout)}, parameters_per_channel);
}

void refuse_narrow_stash(DType stash_type) {
  require(is_float(stash_type), rules::attribute, "stash_type is {}", stash_type);
  if (size_of(stash_type) < 4) throw Unsupported(Why::attribute, text("statistics in {} are unsupported", stash_type));
}

constexpr Rule per_channel{"per_channel", "Each parameter has one entry for each channel"};

void refuse_pixel_statistics(ImportedNode& node) {
  const auto spatial = node.attributes.extract("spatial");
  if (spatial && spatial.mapped() == AttributeValue(int64_t{0})) {
    throw Unsupported(Why::attribute, "BatchNormalization with statistics for each pixel is unsupported");
  }
}

// Before opset 14 the outputs choose the mode; the flag is_test did until opset 7, but exporters left it out.
// From opset 14 a flag chooses again, and without it further outputs are invalid.
void refuse_training_outputs(ImportedNode& node) {
  const auto flag = node.attributes.find("training_mode");
  const bool may_train =
      node.opset < 14 || (flag != node.attributes.end() && flag->second != AttributeValue(int64_t{0}));
  if (may_train && node.output_count > 1) {
    throw Unsupported(Why::attribute, "BatchNormalization's training outputs are unsupported");
  }
}

}  // namespace

const Schema& BatchNormalization::schema() const {
  static const Schema schema{.name = "BatchNormalization",
                             .rule_prefix = "batch_normalization",
                             .inputs = {{"X", dtypes::floats},
                                        {"scale", dtypes::floats},
                                        {"B", {}, scale},
                                        {"input_mean", dtypes::floats},
                                        {"input_var", {}, mean}},
                             .outputs = {{"Y"}},
                             .rules = {rules::rank, per_channel},
                             .history = {{1, history::From{refuse_training_outputs}},
                                         {7, history::DroppedAttribute{"is_test"}},
                                         {9, history::Before{refuse_pixel_statistics}},
                                         {14, history::NewAttribute{"training_mode"}},
                                         {14, history::NewTypes{{DType::bf16}}},
                                         {15, history::MixedFloats{}}}};
  return schema;
}

void BatchNormalization::fields(Fields& f) {
  f("epsilon", epsilon);
  f("momentum", momentum);
  f("training_mode", training_mode);
  f(Fields::internal("layout"), data_layout, layout_names);
}

Shape BatchNormalization::channels_first_shape(const Shape& input) const {
  return input.size() == 1 ? Shape{input[0], 1} : to_channels_first(input, data_layout);
}

TensorTypes BatchNormalization::infer(const Operands& inputs) const {
  if (training_mode) throw Unsupported(Why::attribute, "BatchNormalization's training mode is unsupported");
  require_rank("X", inputs.shape(x), 1);
  const int64_t channels = channels_first_shape(inputs.shape(x))[1];
  for (const size_t parameter : {scale, bias, mean, variance}) {
    require_shape(schema().input(parameter).name, inputs, parameter, {channels}, per_channel);
  }
  return {inputs.type(x)};
}

void BatchNormalization::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  lay_out_image_op(*this, query, choice);
}

const Schema& LayerNormalization::schema() const {
  static const Schema schema{.name = "LayerNormalization",
                             .rule_prefix = "layer_normalization",
                             .inputs = {{"X", dtypes::floats}, {"Scale"}, Port{"B"}.optional()},
                             .outputs = {{"Y"}, Port{"Mean"}.optional(), Port{"InvStdDev"}.optional()},
                             .rules = {rules::axis_range, parameters_broadcast},
                             .history = {{17, history::Introduced{}}},
                             .onnx_allows_any_attribute = true};
  return schema;
}

void LayerNormalization::fields(Fields& f) {
  f({"axis", Role::axis}, axis);
  f("epsilon", epsilon);
  f("stash_type", stash_type);
}

Standardization LayerNormalization::standardization(const Operands& inputs) const {
  return over_last_axes(schema(), inputs, axis, epsilon);
}

TensorTypes LayerNormalization::infer(const Operands& inputs) const {
  require(stash_type != DType::f64,
          rules::attribute.open_because("ONNX limits the types of the statistics only as outputs"), "stash_type is {}",
          stash_type);
  refuse_narrow_stash(stash_type);
  TensorType statistics{stash_type, inputs.shape(StandardPorts::x)};
  for (const int64_t reduced : standardization(inputs).axes) statistics.shape[reduced] = 1;
  return {inputs.type(StandardPorts::x), statistics, statistics};
}

const Schema& RMSNormalization::schema() const {
  static const Schema schema{.name = "RMSNormalization",
                             .rule_prefix = "rms_normalization",
                             .oldest_opset = 23,
                             .inputs = {{"X", dtypes::floats}, {"scale", dtypes::floats}},
                             .outputs = {{"Y"}},
                             .rules = {rules::axis_range, parameters_broadcast}};
  return schema;
}

void RMSNormalization::fields(Fields& f) {
  f({"axis", Role::axis}, axis);
  f("epsilon", epsilon);
  f("stash_type", stash_type);
}

Standardization RMSNormalization::standardization(const Operands& inputs) const {
  return over_last_axes(schema(), inputs, axis, epsilon);
}

TensorTypes RMSNormalization::infer(const Operands& inputs) const {
  refuse_narrow_stash(stash_type);
  return {{inputs.dtype(StandardPorts::scale), standardization(inputs).shape}};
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
                             .rules = {rules::rank, parameters_per_channel},
                             .history = {bf16_from_22}};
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
  require_image_rank("input", inputs.shape(StandardPorts::x));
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
  require_image_rank("X", inputs.shape(0));
  require(size >= 1, size_positive, "size is {}", size);
  return {inputs.type(0)};
}

void LRN::layout(const LayoutQuery& query, LayoutChoice& choice) const { lay_out_axis_op(*this, query, choice); }

const Schema& LpNormalization::schema() const {
  static const Schema schema{.name = "LpNormalization",
                             .rule_prefix = "lp_normalization",
                             .inputs = {{"input", dtypes::floats}},
                             .outputs = {{"output"}},
                             .rules = {rules::axis_range, norm_order_known},
                             .history = {bf16_from_22}};
  return schema;
}

void LpNormalization::fields(Fields& f) {
  f({"axis", Role::axis}, axis);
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
