#include "engine/ops/join.h"

#include "engine/op/layout_rule.h"
#include "engine/op/node.h"
#include "engine/op/opset_nodes.h"
#include "engine/ops/reshape.h"
#include "engine/ops/shaping.h"

namespace assay::ops {
namespace {

constexpr Rule shapes_match{"shapes_match", "The inputs' shapes are equal, but for Concat's axis"};
constexpr Rule one_form{"one_form", "Either the split input or num_outputs is given"};
constexpr Rule part_count{"part_count", "There is one part for each output"};
constexpr Rule parts_cover{"parts_cover", "No part is negative, and together they cover the axis"};

void default_to_channel_axis(ImportedNode& node) { node.attributes.emplace("axis", int64_t{1}); }

void refuse_float_lengths(const Operands& inputs) {
  if (inputs.has(1) && is_float(inputs.dtype(1))) {
    throw Unsupported(Why::dtype, "Split is unsupported with the float lengths of opset 1");
  }
}

// Before opset 18, a Split without lengths made equal parts.
void read_equal_parts(ImportedNode& node) {
  if (node.input_count() < 2 && node.new_inputs.empty()) {
    node.attributes["num_outputs"] = static_cast<int64_t>(node.output_count);
  }
}

void write_equal_parts(const KnownLayer& layer, ExportedNode& node) {
  if (node.attributes.erase("num_outputs") == 0) return;
  const size_t axis = checked_axis(layer.op.as<Split>()->axis, layer.outputs.at(0).rank());
  Ints sizes;
  for (const TensorType& part : layer.outputs) sizes.push_back(part.shape[axis]);
  if (sizes.front() != sizes.back()) node.inputs.push_back(node.add_list(sizes));
}

RuleViolation unlike_first(const Operands& inputs, size_t input) {
  return violation_of(shapes_match, "input {} has shape {}, and input 0 has {}", input, inputs.shape(input),
                      inputs.shape(0))
      .expecting_either(0, inputs.shape(0), input, inputs.shape(input));
}

Ints part_sizes(const Split& split, const Operands& inputs, int64_t extent) {
  const auto count = static_cast<int64_t>(inputs.output_count());
  require(inputs.has(1) != split.num_outputs.has_value(), one_form, "{} of split and num_outputs are given",
          inputs.has(1) ? "both" : "neither");
  if (inputs.has(1)) {
    require_shape("split", inputs, 1, {count}, part_count);
    return inputs.integers(1);
  }
  require(split.num_outputs == count, part_count, "num_outputs is {}, but it has {} outputs",
          split.num_outputs.value_or(0), count);
  Ints sizes(count, ceil_div(extent, count));
  sizes.back() = extent - sizes.front() * (count - 1);
  require(sizes.back() >= 0, parts_cover.open_because("ONNX says only that the last of uneven parts is smaller"),
          "parts of {} use up an axis of {} before the last of {} outputs", sizes.front(), extent, count);
  return sizes;
}

}  // namespace

const Schema& Concat::schema() const {
  static const Schema schema{.name = "Concat",
                             .rule_prefix = "concat",
                             .inputs = {Port{"inputs", dtypes::all}.variadic()},
                             .outputs = {{"concat_result"}},
                             .rules = {rules::axis_range, shapes_match, rules::size_overflow},
                             .history = {{4, history::Before{default_to_channel_axis}}}};
  return schema;
}

TensorTypes Concat::infer(const Operands& inputs) const {
  const size_t along = checked_axis(axis, inputs.rank(0));
  Shape shape = inputs.shape(0);
  for (size_t i = 1; i < inputs.size(); ++i) {
    Shape other = inputs.shape(i);
    if (other.size() == shape.size()) other[along] = shape[along];
    if (other != shape) throw unlike_first(inputs, i);
    shape[along] = checked_add(shape[along], inputs.shape(i)[along]);
  }
  return {{inputs.dtype(0), shape}};
}

void Concat::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  const Permutation order = query.common_order(query.inputs.rank(0));
  choice.inputs.assign(choice.inputs.size(), order);
  choice.outputs[0] = order;
  choice.op = Concat{physical_axis(axis, order)};
}

const Schema& Stack::schema() const {
  static const Schema schema{.name = "Stack",
                             .rule_prefix = "stack",
                             .domain = assay_domain,
                             .inputs = {Port{"inputs", dtypes::all}.variadic()},
                             .outputs = {{"stacked"}},
                             .rules = {rules::axis_range, shapes_match, rules::size_overflow}};
  return schema;
}

TensorTypes Stack::infer(const Operands& inputs) const {
  const size_t along = checked_axis(axis, inputs.rank(0) + 1);
  for (size_t i = 1; i < inputs.size(); ++i) {
    if (inputs.shape(i) != inputs.shape(0)) throw unlike_first(inputs, i);
  }
  Shape shape = inputs.shape(0);
  shape.insert(shape.begin() + static_cast<int64_t>(along), static_cast<int64_t>(inputs.size()));
  return {{inputs.dtype(0), shape}};
}

void Stack::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  Permutation order = query.common_order(query.inputs.rank(0));
  choice.inputs.assign(choice.inputs.size(), order);

  // The new axis lies at the same position in the physical tensor as in the logical one.
  const auto along = static_cast<int64_t>(checked_axis(axis, order.size() + 1));
  for (int64_t& entry : order) entry += entry >= along ? 1 : 0;
  order.insert(order.begin() + along, along);
  choice.outputs[0] = order;
  choice.op = Stack{along};
}

const Schema& Split::schema() const {
  static const Schema schema{.name = "Split",
                             .rule_prefix = "split",
                             .inputs = {{"input", dtypes::all}, Port{"split", {DType::i64}}.optional().decides_shape()},
                             .outputs = {Port{"outputs"}.variadic()},
                             .rules = {rules::axis_range, one_form, part_count, parts_cover},
                             .history = {{2, history::Before{.check = refuse_float_lengths}},
                                         {13, history::AttributeToInput{"split", 1}},
                                         {18, history::Before{read_equal_parts, write_equal_parts}}}};
  return schema;
}

void Split::fields(Fields& f) {
  f({"axis", Role::axis}, axis);
  f({"num_outputs", Role::output_count}, num_outputs);
}

TensorTypes Split::infer(const Operands& inputs) const {
  const size_t along = checked_axis(axis, inputs.rank(0));
  const int64_t extent = inputs.shape(0)[along];
  const Ints sizes = part_sizes(*this, inputs, extent);

  TensorTypes parts(sizes.size(), inputs.type(0));
  int64_t left = extent;
  for (size_t i = 0; i < sizes.size(); ++i) {
    require(sizes[i] >= 0 && sizes[i] <= left, parts_cover, "an axis of {} cannot be split into {}", extent, sizes);
    parts[i].shape[along] = sizes[i];
    left -= sizes[i];
  }
  require(left == 0, parts_cover, "parts {} do not add up to the extent {}", sizes, extent);
  return parts;
}

void Split::layout(const LayoutQuery& query, LayoutChoice& choice) const { lay_out_axis_op(*this, query, choice); }

NodeBuilder::Slots Stack::expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const {
  const auto along = static_cast<int64_t>(checked_axis(axis, node.output().rank()));
  const OutputSlot axes = builder.list({along});
  NodeBuilder::Slots parts;
  for (const OutputSlot source : inputs) parts.push_back(builder.add(Unsqueeze{}, {source, axes}));
  return {add_concat(builder, parts, along)};
}

}  // namespace assay::ops
