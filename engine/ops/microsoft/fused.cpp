#include "engine/ops/microsoft/fused.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/ops/microsoft/domain.h"

namespace assay::ops::microsoft {
namespace {

constexpr DTypeSet fused_floats{DType::f32, DType::f16, DType::f64};

constexpr Rule parameter_count{"activation_count",
                               "activation_params has one entry for each parameter of the activation"};
constexpr Rule batch_transposable{"batch_rank",
                                  "With transBatchA or transBatchB, both operands have one rank of 3 or more"};

Schema gelu_schema(std::string_view name, std::string_view rule_prefix, std::optional<Port> bias = std::nullopt) {
  Schema schema{.name = name,
                .rule_prefix = rule_prefix,
                .family = "gelu",
                .inputs = {{"X", dtypes::floats}},
                .outputs = {{"Y"}}};
  if (bias) {
    schema.inputs.push_back(*bias);
    schema.rules = {rules::rank, parameter_shape};
  }
  return in_domain(std::move(schema));
}

// In the order of Gelu::Function.
const std::vector<Schema>& gelu_schemas() {
  static const std::vector<Schema> all{
      gelu_schema("Gelu", "microsoft_gelu"), gelu_schema("BiasGelu", "bias_gelu", Port{"bias"}),
      gelu_schema("FastGelu", "fast_gelu", Port{"bias"}.optional()), gelu_schema("QuickGelu", "quick_gelu")};
  return all;
}

// The documented formula has its two constants to six decimals, and kernels have more.
OutputSlot fast_gelu(const Parts& parts, OutputSlot x) {
  const OutputSlot wide = parts.widened(x);
  const auto number = [&](double value) { return parts.number(parts.dtype(wide), value); };
  const auto to_six_decimals = [&](double value) { return within(parts, number(value), number(5e-7)); };
  const double slope = std::sqrt(2 / std::numbers::pi);
  const OutputSlot factor =
      parts.add(to_six_decimals(slope), parts.mul(to_six_decimals(0.044715 * slope), parts.mul(wide, wide)));
  const OutputSlot gate = parts.add(number(1), parts.apply(Unary::Function::tanh, parts.mul(wide, factor)));
  return parts.cast(parts.mul(parts.scaled(wide, 0.5), gate), parts.dtype(x));
}

std::vector<Rule> rules_of(const Schema& inner, std::initializer_list<Rule> own) {
  std::vector<Rule> all = inner.rules;
  all.insert(all.end(), own);
  return all;
}

// ONNX Runtime refuses an empty name, so none is written.
void list_activation(Fields& f, std::string& activation) {
  std::optional<std::string> given = activation.empty() ? std::nullopt : std::optional(activation);
  f("activation", given);
  activation = given.value_or("");
}

Unary activation_named(const std::string& name) {
  for (const Unary& op : Unary::family()) {
    if (op.schema().name == name && op.schema().input(0).dtypes.contains(DType::f32)) return op;
  }
  throw Unsupported(Why::attribute, text("the fused activation \"{}\" is unsupported", name));
}

Unary activation_of(const FusedGemm& op) {
  Unary function = activation_named(op.activation);
  function.alpha = op.alpha.value_or(function.alpha);
  function.beta = (function.function == Unary::Function::selu ? op.gamma : op.beta).value_or(function.beta);
  return function;
}

}  // namespace

std::vector<Gelu> Gelu::family() { return family_of<Gelu>(gelu_schemas()); }
const Schema& Gelu::schema() const { return gelu_schemas()[static_cast<size_t>(function)]; }

void Gelu::fields(Fields& f) {
  if (function == Function::quick) f("alpha", alpha);
}

TensorTypes Gelu::infer(const Operands& inputs) const {
  if (inputs.has(1)) {
    require_rank("X", inputs.shape(0), 1);
    require_parameter(schema(), inputs, 1, {inputs.shape(0).back()});
  }
  return {inputs.type(0)};
}

NodeBuilder::Slots Gelu::expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  const OutputSlot x = node.inputs.has(1) ? parts.add(inputs[0], inputs[1]) : inputs[0];
  if (function == Function::quick) return {parts.swish(x, alpha)};
  return {function == Function::fast ? fast_gelu(parts, x) : parts.apply(Unary::Function::gelu, x)};
}

const Schema& FusedConv::schema() const {
  static const Schema schema =
      in_domain({.name = "FusedConv",
                 .rule_prefix = "fused_conv",
                 .inputs = {{"X", fused_floats}, {"W"}, Port{"B"}.optional(), Port{"Z"}.optional()},
                 .outputs = {{"Y"}},
                 .rules = rules_of(conv.schema(), {parameter_shape, parameter_count})});
  return schema;
}

void FusedConv::fields(Fields& f) {
  conv.window.fields(f, Fields::Use::optional);
  f("group", conv.group);
  list_activation(f, activation);
  f("activation_params", parameters);
}

TensorTypes FusedConv::infer(const Operands& inputs) const {
  const size_t needed = activation.empty()     ? 0
                        : activation == "Clip" ? 2
                                               : activation_named(activation).parameter_count();
  require(needed == 0 || parameters.size() == needed, parameter_count, "{} takes {} parameters, and {} are given",
          activation, needed, parameters.size());
  TensorTypes types = conv.infer(inputs);
  require_parameter(schema(), inputs, addend, types[0].shape);
  return types;
}

NodeBuilder::Slots FusedConv::expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  const OutputSlot sums = parts.add(builder.add(conv, {inputs[x], inputs[weights], inputs[bias]}), inputs[addend]);
  if (activation.empty()) return {sums};
  if (activation == "Clip") {
    const DType dtype = node.output().dtype;
    return {builder.add(Clip{}, {sums, parts.number(dtype, parameters[0]), parts.number(dtype, parameters[1])})};
  }
  Unary function = activation_named(activation);
  if (function.parameter_count() > 0) function.alpha = parameters[0];
  if (function.parameter_count() > 1) function.beta = parameters[1];
  return {parts.apply(function, sums)};
}

const Schema& FusedGemm::schema() const {
  static const Schema schema = in_domain({.name = "FusedGemm",
                                          .rule_prefix = "fused_gemm",
                                          .inputs = {{"A", fused_floats}, {"B"}, Port{"C"}.optional()},
                                          .outputs = {{"Y"}},
                                          .rules = gemm.schema().rules});
  return schema;
}

void FusedGemm::fields(Fields& f) {
  f("alpha", gemm.alpha);
  f("beta", gemm.beta);
  f("transA", gemm.transpose_a);
  f("transB", gemm.transpose_b);
  list_activation(f, activation);
  f("activation_alpha", alpha);
  f("activation_beta", beta);
  f("activation_gamma", gamma);
}

TensorTypes FusedGemm::infer(const Operands& inputs) const {
  if (!activation.empty()) activation_named(activation);
  require_rank("A", inputs.shape(Gemm::a), 2, 2);
  return gemm.infer(inputs);
}

NodeBuilder::Slots FusedGemm::expand(NodeBuilder& builder, const Node& /*node*/,
                                     const NodeBuilder::Slots& inputs) const {
  const OutputSlot sums = builder.add(gemm, inputs);
  return {activation.empty() ? sums : builder.add(activation_of(*this), {sums})};
}

Ints FusedMatMul::Order::permutation(size_t rank) const {
  Ints order = identity_permutation(rank);
  if (moves_first_axis) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  if (is_transposed && rank > 1) std::swap(order[rank - 1], order[rank - 2]);
  return order;
}

const Schema& FusedMatMul::schema() const {
  static const Schema schema = in_domain({.name = "FusedMatMul",
                                          .rule_prefix = "fused_matmul",
                                          .inputs = {{"A", dtypes::floats}, {"B"}},
                                          .outputs = {{"Y"}},
                                          .rules = rules_of(MatMul{}.schema(), {batch_transposable})});
  return schema;
}

void FusedMatMul::fields(Fields& f) {
  f("alpha", alpha);
  f("transA", a.is_transposed);
  f("transB", b.is_transposed);
  f("transBatchA", a.moves_first_axis);
  f("transBatchB", b.moves_first_axis);
}

TensorTypes FusedMatMul::infer(const Operands& inputs) const {
  require((!a.moves_first_axis && !b.moves_first_axis) || (inputs.rank(0) == inputs.rank(1) && inputs.rank(0) >= 3),
          batch_transposable, "the operands have shapes {} and {}", inputs.shape(0), inputs.shape(1));
  const auto ordered = [&](size_t input, const Order& order) {
    return Operand{{inputs.dtype(input), permuted(inputs.shape(input), order.permutation(inputs.rank(input)))}};
  };
  return MatMul{}.infer(Operands({ordered(0, a), ordered(1, b)}));
}

NodeBuilder::Slots FusedMatMul::expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  const OutputSlot left = parts.transpose(inputs[0], a.permutation(node.inputs.rank(0)));
  return {parts.scaled(parts.matmul(left, parts.transpose(inputs[1], b.permutation(node.inputs.rank(1)))), alpha)};
}

}  // namespace assay::ops::microsoft
