#include "engine/ops/functions/statistics.h"

#include "engine/op/opset_nodes.h"
#include "engine/ops/functions/parts.h"
#include "engine/ops/shaping.h"

namespace assay::ops {
namespace {

void read_centring_form(ImportedNode& node) { node.op = MeanVarianceNormalization{.centres_first = true}; }

}  // namespace

NodeBuilder::Slots root_mean_square_norm(NodeBuilder& builder, OutputSlot x, OutputSlot scale, const Ints& axes,
                                         float epsilon) {
  const Parts parts(builder);
  const OutputSlot wide = parts.widened(x);
  const OutputSlot mean_square = parts.reduce(Reduce::Function::mean, parts.mul(wide, wide), axes);
  const OutputSlot root =
      parts.apply(Unary::Function::sqrt, parts.add(mean_square, parts.number(parts.dtype(wide), epsilon)));
  return {parts.mul(parts.cast(parts.div(wide, root), parts.dtype(scale)), scale),
          parts.apply(Unary::Function::reciprocal, root)};
}

const Schema& MeanVarianceNormalization::schema() const {
  static const Schema schema{
      .name = "MeanVarianceNormalization",
      .rule_prefix = "mean_variance_normalization",
      .oldest_opset = 9,
      .inputs = {{"X", dtypes::floats}},
      .outputs = {{"Y"}},
      .rules = {rules::axis_range, rules::axes_distinct.open_because("ONNX does not say what a repeated axis means")},
      .history = {{29, history::NewAttribute{"epsilon"}}, {29, history::From{read_centring_form}}}};
  return schema;
}

void MeanVarianceNormalization::fields(Fields& f) {
  f({"axes", Role::axes}, axes);
  f("epsilon", epsilon);
}

TensorTypes MeanVarianceNormalization::infer(const Operands& inputs) const {
  checked_axes(axes.value(), inputs.rank(0));
  return {inputs.type(0)};
}

NodeBuilder::Slots MeanVarianceNormalization::expand(NodeBuilder& builder, const Node& node,
                                                     const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const auto mean_of = [&](OutputSlot x) { return parts.reduce(Reduce::Function::mean, x, axes.value()); };
  const OutputSlot x = parts.widened(inputs[0]);
  const OutputSlot mean = mean_of(x);
  const OutputSlot centred = parts.sub(x, mean);
  const OutputSlot variance =
      centres_first ? mean_of(parts.mul(centred, centred)) : parts.sub(mean_of(parts.mul(x, x)), parts.mul(mean, mean));
  const OutputSlot deviation = parts.apply(Unary::Function::sqrt, variance);
  return {
      parts.cast(parts.div(centred, parts.add(deviation, parts.number(parts.dtype(x), epsilon))), node.output().dtype)};
}

const Schema& LogCumSumExp::schema() const {
  static const Schema schema{.name = "LogCumSumExp",
                             .rule_prefix = "log_cum_sum_exp",
                             .oldest_opset = 29,
                             .inputs = {{"X", dtypes::floats}},
                             .outputs = {{"Y"}},
                             .rules = {rules::axis_range}};
  return schema;
}

TensorTypes LogCumSumExp::infer(const Operands& inputs) const {
  checked_axis(axis, inputs.rank(0));
  return {inputs.type(0)};
}

// One element at a time, which of all the orders that ONNX allows rounds most often.
NodeBuilder::Slots LogCumSumExp::expand(NodeBuilder& builder, const Node& node,
                                        const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const size_t along = checked_axis(axis, node.inputs.rank(0));
  const auto listed = static_cast<int64_t>(along);
  Parts::Slots prefixes = add_even_split(builder, parts.widened(inputs[0]), listed, node.inputs.shape(0)[along]);
  for (size_t i = 1; i < prefixes.size(); ++i) {
    const OutputSlot pair = parts.concat({prefixes[i - 1], prefixes[i]}, along);
    prefixes[i] = parts.reduce(Reduce::Function::log_sum_exp, pair, {listed});
  }
  return {parts.cast(parts.concat(prefixes, along), node.output().dtype)};
}

}  // namespace assay::ops
