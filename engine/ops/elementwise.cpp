#include "engine/ops/elementwise.h"

#include "engine/op/layout_rule.h"

namespace assay::ops {
namespace {

constexpr Rule float_needs_fmod{"float_needs_fmod", "Floats take fmod=1"};
constexpr Rule slope_fits{"slope_fits", "The slope broadcasts to the shape of X"};

Schema binary(std::string_view name, std::string_view rule_prefix, DTypeSet dtypes, int64_t oldest_opset = 1,
              std::vector<Rule> rules = {rules::broadcast, rules::size_overflow}, DTypeSet second_dtypes = {}) {
  return {.name = name,
          .rule_prefix = rule_prefix,
          .oldest_opset = oldest_opset,
          .inputs = {{"A", dtypes}, {"B", second_dtypes}},
          .outputs = {{"C"}},
          .rules = std::move(rules)};
}

Schema variadic(std::string_view name, std::string_view rule_prefix, DTypeSet dtypes) {
  return {.name = name,
          .rule_prefix = rule_prefix,
          .inputs = {Port{"data", dtypes}.variadic()},
          .outputs = {{rule_prefix}},
          .rules = {rules::broadcast, rules::size_overflow}};
}

// Each table follows the order of its Function.
const std::vector<Schema>& binary_schemas() {
  static const std::vector<Schema> schemas{
      binary("Add", "add", dtypes::numbers),
      binary("Sub", "sub", dtypes::numbers),
      binary("Mul", "mul", dtypes::numbers),
      binary("Div", "div", dtypes::numbers),
      binary("Pow", "pow", dtypes::floats | dtypes::indices, 1, {rules::broadcast, rules::size_overflow},
             dtypes::numbers),
      binary("Mod", "mod", dtypes::numbers, 10, {rules::broadcast, float_needs_fmod, rules::size_overflow}),
      binary("PRelu", "prelu", dtypes::floats | dtypes::wide_integers, 1, {rules::broadcast, slope_fits}),
      binary("BitShift", "bit_shift", dtypes::unsigned_integers, 11),
      binary("BitwiseAnd", "bitwise_and", dtypes::integers, 18),
      binary("BitwiseOr", "bitwise_or", dtypes::integers, 18),
      binary("BitwiseXor", "bitwise_xor", dtypes::integers, 18),
      binary("And", "and", {DType::boolean}),
      binary("Or", "or", {DType::boolean}),
      binary("Xor", "xor", {DType::boolean}),
  };
  return schemas;
}

const std::vector<Schema>& compare_schemas() {
  static const std::vector<Schema> schemas{
      binary("Equal", "equal", dtypes::all),
      binary("Greater", "greater", dtypes::numbers),
      binary("GreaterOrEqual", "greater_or_equal", dtypes::numbers, 12),
      binary("Less", "less", dtypes::numbers),
      binary("LessOrEqual", "less_or_equal", dtypes::numbers, 12),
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
  require(function != Function::mod || fmod || !is_float(result.dtype), float_needs_fmod, "fmod is 0 for {}",
          result.dtype);
  require(function != Function::prelu || result.shape == inputs.shape(0), slope_fits,
          "a slope of {} does not fit X of {}", inputs.shape(1), inputs.shape(0));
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
                             .rules = {rules::broadcast, rules::size_overflow}};
  return schema;
}

TensorTypes Where::infer(const Operands& inputs) const { return {{inputs.dtype(x), common_shape(inputs)}}; }
void Where::layout(const LayoutQuery& query, LayoutChoice& choice) const { choice.follow_broadcast(query); }

const Schema& Clip::schema() const {
  static const Schema schema{.name = "Clip",
                             .rule_prefix = "clip",
                             .inputs = {{"input", dtypes::numbers}, Port{"min"}.optional(), Port{"max"}.optional()},
                             .outputs = {{"output"}},
                             .rules = {rules::scalar}};
  return schema;
}

TensorTypes Clip::infer(const Operands& inputs) const {
  if (inputs.has(low)) require_scalar("min", inputs.shape(low));
  if (inputs.has(high)) require_scalar("max", inputs.shape(high));
  return {inputs.type(x)};
}

void Clip::layout(const LayoutQuery& query, LayoutChoice& choice) const { choice.follow_first_input(query); }

}  // namespace assay::ops
