#include "engine/ops/functions/gated.h"

#include "engine/ops/functions/parts.h"

namespace assay::ops {
namespace {

constexpr Rule same_shape{"same_shape", "The gate and the value have one shape"};
constexpr Rule expert_weights{"weights_shape", "Each matrix takes the input's columns"};
constexpr Rule expert_bias{"bias_shape", "The bias has one entry for each group and output column"};
constexpr Rule groups_shape{"indices_fit", "The group indices have one row for each row of the input"};
constexpr Rule group_range{"index_range", "Each group index names a matrix, and is not negative",
                           OpenRule{"ONNX calls the result undefined"}};

Schema gated_schema(std::string_view name, std::string_view rule_prefix, int64_t opset) {
  return {.name = name,
          .rule_prefix = rule_prefix,
          .oldest_opset = opset,
          .inputs = {{"A", dtypes::floats}, {"B"}},
          .outputs = {{"Y"}},
          .rules = {same_shape}};
}

TensorTypes infer_gated(const Operands& inputs) {
  if (inputs.shape(0) == inputs.shape(1)) return {inputs.type(0)};
  throw violation_of(same_shape, "A has shape {}, and B has {}", inputs.shape(0), inputs.shape(1))
      .expecting_either(0, inputs.shape(0), 1, inputs.shape(1));
}

}  // namespace

const Schema& SwiGLU::schema() const {
  static const Schema schema = gated_schema("SwiGLU", "swiglu", 28);
  return schema;
}

TensorTypes SwiGLU::infer(const Operands& inputs) const { return infer_gated(inputs); }

NodeBuilder::Slots SwiGLU::expand(NodeBuilder& builder, const Node& /*node*/, const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  return {parts.mul(parts.swish(inputs[0], alpha), inputs[1])};
}

const Schema& GeGLU::schema() const {
  static const Schema schema = gated_schema("GeGLU", "geglu", 29);
  return schema;
}

TensorTypes GeGLU::infer(const Operands& inputs) const { return infer_gated(inputs); }

NodeBuilder::Slots GeGLU::expand(NodeBuilder& builder, const Node& /*node*/, const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  return {parts.mul(parts.apply(gelu, inputs[0]), inputs[1])};
}

const Schema& GroupedMatMul::schema() const {
  static const Schema schema{
      .name = "GroupedMatMul",
      .rule_prefix = "grouped_matmul",
      .oldest_opset = 29,
      .inputs = {{"input", dtypes::floats},
                 {"weights"},
                 Port{"group_indices", dtypes::indices}.checked(),
                 Port{"bias"}.optional()},
      .outputs = {{"output"}},
      .rules = {rules::rank, expert_weights, groups_shape, expert_bias, group_range, rules::size_overflow}};
  return schema;
}

TensorTypes GroupedMatMul::infer(const Operands& inputs) const {
  require_rank("input", inputs.shape(x), 2, 2);
  require_rank("weights", inputs.shape(weights), 3, 3);
  require_rank("group_indices", inputs.shape(groups), 2, 2);
  const int64_t rows = inputs.shape(x)[0];
  const int64_t picks = inputs.shape(groups)[1];
  Shape matrices = inputs.shape(weights);
  const int64_t columns = matrices[transpose_b != 0 ? 1 : 2];
  matrices[transpose_b != 0 ? 2 : 1] = inputs.shape(x)[1];
  require_shape("weights", inputs, weights, matrices, expert_weights);
  require_shape("group_indices", inputs, groups, {rows, picks}, groups_shape);
  if (inputs.has(bias)) require_shape("bias", inputs, bias, {matrices[0], columns}, expert_bias);
  return {{inputs.dtype(x), {rows, picks, columns}}};
}

void GroupedMatMul::check_values(const Operands& inputs) const {
  require_elements_within("group_indices", inputs, groups, 0, inputs.shape(weights)[0] - 1, group_range);
}

NodeBuilder::Slots GroupedMatMul::expand(NodeBuilder& builder, const Node& node,
                                         const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const Shape& shape = node.inputs.shape(x);
  const OutputSlot matrices = transpose_b != 0 ? parts.transpose_matrices(inputs[weights]) : inputs[weights];
  const OutputSlot products =
      parts.matmul(parts.reshape(inputs[x], {shape[0], 1, 1, shape[1]}), parts.gather(matrices, inputs[groups]));
  const OutputSlot shift = inputs[bias] ? parts.gather(inputs[bias], inputs[groups]) : OutputSlot{};
  if (!shift) return {parts.reshape(products, node.output().shape)};
  // Added straight to the product, so that the oracle lets it be the first term of the sum.
  return {parts.reshape(parts.add(products, parts.reshape(shift, parts.shape(products))), node.output().shape)};
}

}  // namespace assay::ops
