#include "engine/ops/elementwise.h"

#include "engine/op/layout_rule.h"

namespace assay::ops {
namespace {

Schema unary(std::string_view name, std::string_view rule_prefix, DTypeSet dtypes) {
  return {.name = name, .rule_prefix = rule_prefix, .oldest_opset = 6, .inputs = {{"X", dtypes}}, .outputs = {{"Y"}}};
}

Schema binary(std::string_view name, std::string_view rule_prefix, DTypeSet dtypes) {
  return {.name = name,
          .rule_prefix = rule_prefix,
          .oldest_opset = 7,
          .inputs = {{"A", dtypes}, {"B"}},
          .outputs = {{"C"}},
          .rules = {rules::broadcast}};
}

// Both tables follow the order of their Function.
const std::vector<Schema>& unary_schemas() {
  static const std::vector<Schema> schemas{
      unary("Relu", "relu", dtypes::floats | dtypes::signed_integers),
      unary("Sigmoid", "sigmoid", dtypes::floats),
      unary("Tanh", "tanh", dtypes::floats),
  };
  return schemas;
}

const std::vector<Schema>& binary_schemas() {
  static const std::vector<Schema> schemas{
      binary("Add", "add", dtypes::numbers),
      binary("Sub", "sub", dtypes::numbers),
      binary("Mul", "mul", dtypes::numbers),
      binary("Div", "div", dtypes::numbers),
  };
  return schemas;
}

}  // namespace

std::vector<Unary> Unary::family() { return family_of<Unary>(unary_schemas()); }
const Schema& Unary::schema() const { return unary_schemas()[static_cast<size_t>(function)]; }
std::optional<Activation> Unary::as_activation() const { return Activation::named(schema().name); }
TensorTypes Unary::infer(const Operands& inputs) const { return {inputs.type(0)}; }
void Unary::layout(const LayoutQuery& query, LayoutChoice& choice) const { choice.follow_first_input(query); }

std::vector<Binary> Binary::family() { return family_of<Binary>(binary_schemas()); }
const Schema& Binary::schema() const { return binary_schemas()[static_cast<size_t>(function)]; }
void Binary::layout(const LayoutQuery& query, LayoutChoice& choice) const { choice.follow_broadcast(query); }

TensorTypes Binary::infer(const Operands& inputs) const {
  return {{inputs.dtype(0), checked_broadcast(inputs.shape(0), inputs.shape(1))}};
}

const Schema& Clip::schema() const {
  static const Schema schema{.name = "Clip",
                             .rule_prefix = "clip",
                             .oldest_opset = 11,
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
