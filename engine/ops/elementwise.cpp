#include "engine/ops/elementwise.h"

#include "engine/op/layout_rule.h"
#include "engine/op/opset_nodes.h"
#include "engine/ops/reshape.h"
#include "engine/ops/scalar_attribute.h"
#include "engine/ops/transpose.h"

namespace assay::ops {
namespace {

constexpr Rule slope_fits{"slope_fits", "The slope broadcasts to the shape of X"};
constexpr Rule float_needs_fmod{"float_needs_fmod", "Before opset 28, floats take fmod=1"};

// Before opset 7 the second input could start at any axis of the first, where NumPy's rule aligns their last axes.
void broadcast_from_axis(ImportedNode& node, int64_t axis) {
  const std::optional<TensorType> second = node.model.declared_type(node.inputs[1]).fixed();
  if (second && second->size() == 1) return;
  const std::optional<int64_t> rank = node.declared_rank(node.inputs[0]);
  if (rank && axis < 0) axis += *rank;
  require(axis >= 0 && axis <= static_cast<int64_t>(max_rank), rules::broadcast,
          "nothing can be broadcast from axis {}", axis);
  if (rank && node.declared_rank(node.inputs[1]) == *rank - axis) return;

  // With the axes reversed, NumPy's rule aligns the first ones. That needs no rank.
  if (axis > 0) {
    const std::string axes = node.add_before(Constant::initializer(Tensor::list(identity_permutation(axis))), {});
    node.inputs[1] = node.add_before(Unsqueeze{}, {node.inputs[1], axes});
  }
  for (std::string& input : node.inputs) input = node.add_before(Transpose{}, {input});
  node.add_after(Transpose{});
}

bool has_binary_ports(const ImportedNode& node) { return node.inputs.size() == 2 && node.outputs.size() == 1; }

void read_broadcast_attributes(ImportedNode& node) {
  if (!has_binary_ports(node)) return;
  const std::optional<int64_t> axis = node.take<int64_t>("axis");
  if (node.take<int64_t>("broadcast").value_or(0) != 0 && axis) broadcast_from_axis(node, *axis);
}

// A list of slopes has one for each channel.
void read_channel_slopes(ImportedNode& node) {
  if (has_binary_ports(node) && node.declared_rank(node.inputs[1]).value_or(1) == 1) broadcast_from_axis(node, 1);
}

std::optional<std::string> describe_floored_floats(const KnownLayer& layer) {
  const std::optional<DType> dtype = layer.dtype(0);
  if (layer.op.as<Binary>()->fmod || !dtype || !is_float(*dtype) || !layer.has(1)) return std::nullopt;
  return text(" of {} with fmod=0", *dtype);
}

std::optional<std::string> describe_truncated_integers(const KnownLayer& layer) {
  const std::optional<DType> dtype = layer.dtype(0);
  if (!layer.op.as<Binary>()->fmod || !dtype || is_float(*dtype)) return std::nullopt;
  return text(" of {} with fmod=1", *dtype);
}

void define_every_shift(ImportedNode& node) {
  node.op = Binary{.function = Binary::Function::bit_shift, .defines_every_shift = true};
}

std::optional<std::string> describe_any_shift(const KnownLayer& layer) {
  if (!layer.op.as<Binary>()->defines_every_shift) return std::nullopt;
  return " by any count";
}

void read_bound_attributes(ImportedNode& node) {
  if (node.inputs.size() != 1) return;
  move_to_scalar_input(node, "min", Clip::low);
  move_to_scalar_input(node, "max", Clip::high);
}

constexpr OpsetChange numpy_broadcasting{7, history::Before{read_broadcast_attributes}};
constexpr OpsetChange small_integers{14, history::NewTypes{{DType::i8, DType::i16, DType::u8, DType::u16}}};
constexpr OpsetChange bf16_from_16{16, history::NewTypes{{DType::bf16}}};

Schema dividing(Schema schema) {
  schema.inputs[1].role = Role::divisor;
  return schema;
}

Schema binary(std::string_view name, std::string_view rule_prefix, DTypeSet dtypes, int64_t oldest_opset = 1,
              std::vector<Rule> rules = {rules::broadcast, rules::size_overflow}, DTypeSet second_dtypes = {}) {
  return {.name = name,
          .rule_prefix = rule_prefix,
          .oldest_opset = oldest_opset,
          .inputs = {{"A", dtypes}, {"B", second_dtypes}},
          .outputs = {{"C"}},
          .rules = std::move(rules),
          .broadcasts_inputs = true};
}

Schema variadic(std::string_view name, std::string_view rule_prefix, DTypeSet dtypes) {
  return {.name = name,
          .rule_prefix = rule_prefix,
          .inputs = {Port{"data", dtypes}.variadic()},
          .outputs = {{rule_prefix}},
          .rules = {rules::broadcast, rules::size_overflow},
          .broadcasts_inputs = true};
}

// Each table follows the order of its Function.
const std::vector<Schema>& binary_schemas() {
  static const std::vector<Schema> schemas{
      binary("Add", "add", dtypes::numbers).with_history({numpy_broadcasting, small_integers}),
      binary("Sub", "sub", dtypes::numbers).with_history({numpy_broadcasting, small_integers}),
      binary("Mul", "mul", dtypes::numbers).with_history({numpy_broadcasting, small_integers}),
      dividing(binary("Div", "div", dtypes::numbers)).with_history({numpy_broadcasting, small_integers}),
      binary("Pow", "pow", dtypes::floats | dtypes::indices, 1, {rules::broadcast, rules::size_overflow},
             dtypes::numbers)
          .with_history({numpy_broadcasting, {15, history::NewTypes{{DType::bf16}, 1}}}),
      dividing(binary("Mod", "mod", dtypes::numbers, 10, {rules::broadcast, float_needs_fmod, rules::size_overflow}))
          .with_history({{28, history::NewForm{describe_floored_floats, float_needs_fmod}},
                         {28, history::NewForm{describe_truncated_integers}}}),
      binary("PRelu", "prelu", dtypes::floats | dtypes::wide_integers, 1, {rules::broadcast, slope_fits})
          .with_history({{7, history::Before{read_channel_slopes}}, bf16_from_16}),
      binary("BitShift", "bit_shift", dtypes::integers, 11)
          .with_history({{28, history::NewTypes{dtypes::signed_integers}},
                         {28, history::From{define_every_shift}},
                         {28, history::NewForm{describe_any_shift}}}),
      binary("BitwiseAnd", "bitwise_and", dtypes::integers, 18),
      binary("BitwiseOr", "bitwise_or", dtypes::integers, 18),
      binary("BitwiseXor", "bitwise_xor", dtypes::integers, 18),
      binary("And", "and", {DType::boolean}).with_history({numpy_broadcasting}),
      binary("Or", "or", {DType::boolean}).with_history({numpy_broadcasting}),
      binary("Xor", "xor", {DType::boolean}).with_history({numpy_broadcasting}),
  };
  return schemas;
}

const std::vector<Schema>& compare_schemas() {
  static const std::vector<Schema> schemas{
      binary("Equal", "equal", dtypes::all).with_history({numpy_broadcasting}),
      binary("Greater", "greater", dtypes::numbers).with_history({numpy_broadcasting}),
      binary("GreaterOrEqual", "greater_or_equal", dtypes::numbers, 12).with_history({bf16_from_16}),
      binary("Less", "less", dtypes::numbers).with_history({numpy_broadcasting}),
      binary("LessOrEqual", "less_or_equal", dtypes::numbers, 12).with_history({bf16_from_16}),
  };
  return schemas;
}

const std::vector<Schema>& variadic_schemas() {
  static const std::vector<Schema> schemas{
      variadic("Sum", "sum", dtypes::floats),
      variadic("Mean", "mean", dtypes::floats),
      variadic("Max", "max", dtypes::numbers),
      variadic("Min", "min", dtypes::numbers),
  };
  return schemas;
}

Shape common_shape(const Operands& inputs) {
  Shape shape = inputs.shape(0);
  for (size_t i = 1; i < inputs.size(); ++i) shape = checked_broadcast(shape, inputs.shape(i));
  return shape;
}

}  // namespace

std::vector<Binary> Binary::family() { return family_of<Binary>(binary_schemas()); }
const Schema& Binary::schema() const { return binary_schemas()[static_cast<size_t>(function)]; }
void Binary::layout(const LayoutQuery& query, LayoutChoice& choice) const { choice.follow_broadcast(query); }

void Binary::fields(Fields& f) {
  static constexpr std::array<std::string_view, 2> directions{"LEFT", "RIGHT"};
  if (function == Function::mod) f("fmod", fmod);
  if (function == Function::bit_shift) f(Fields::required("direction"), direction, directions);
}

TensorTypes Binary::infer(const Operands& inputs) const {
  const TensorType result{inputs.dtype(0), common_shape(inputs)};
  if (function == Function::prelu && result.shape != inputs.shape(0)) {
    throw violation_of(slope_fits, "a slope of {} does not fit X of {}", inputs.shape(1), inputs.shape(0))
        .expecting_either(0, inputs.shape(0), 1, inputs.shape(1));
  }
  return {result};
}

std::vector<Compare> Compare::family() { return family_of<Compare>(compare_schemas()); }
const Schema& Compare::schema() const { return compare_schemas()[static_cast<size_t>(function)]; }
TensorTypes Compare::infer(const Operands& inputs) const { return {{DType::boolean, common_shape(inputs)}}; }
void Compare::layout(const LayoutQuery& query, LayoutChoice& choice) const { choice.follow_broadcast(query); }

std::vector<Variadic> Variadic::family() { return family_of<Variadic>(variadic_schemas()); }
const Schema& Variadic::schema() const { return variadic_schemas()[static_cast<size_t>(function)]; }
TensorTypes Variadic::infer(const Operands& inputs) const { return {{inputs.dtype(0), common_shape(inputs)}}; }
void Variadic::layout(const LayoutQuery& query, LayoutChoice& choice) const { choice.follow_broadcast(query); }

const Schema& Where::schema() const {
  static const Schema schema{.name = "Where",
                             .rule_prefix = "where",
                             .oldest_opset = 9,
                             .inputs = {{"condition", {DType::boolean}}, {"X", dtypes::all}, {"Y", {}, x}},
                             .outputs = {{"output"}},
                             .rules = {rules::broadcast, rules::size_overflow},
                             .history = {bf16_from_16},
                             .broadcasts_inputs = true};
  return schema;
}

TensorTypes Where::infer(const Operands& inputs) const { return {{inputs.dtype(x), common_shape(inputs)}}; }
void Where::layout(const LayoutQuery& query, LayoutChoice& choice) const { choice.follow_broadcast(query); }

const Schema& Clip::schema() const {
  static const Schema schema{.name = "Clip",
                             .rule_prefix = "clip",
                             .inputs = {{"input", dtypes::numbers}, Port{"min"}.optional(), Port{"max"}.optional()},
                             .outputs = {{"output"}},
                             .rules = {rules::scalar},
                             .history = {{11, history::Before{read_bound_attributes}}}};
  return schema;
}

TensorTypes Clip::infer(const Operands& inputs) const {
  if (inputs.has(low)) require_scalar("min", inputs.shape(low));
  if (inputs.has(high)) require_scalar("max", inputs.shape(high));
  return {inputs.type(x)};
}

void Clip::layout(const LayoutQuery& query, LayoutChoice& choice) const { choice.follow_first_input(query); }

Numerics Binary::numerics(const Operands& /*inputs*/) const {
  switch (function) {
    case Function::add:
    case Function::sub: return {.linear_inputs = 2, .shifts = true};
    case Function::mul: return {.linear_inputs = 2};
    case Function::div: return {.linear_inputs = 1};
    default: return {};
  }
}

}  // namespace assay::ops
