#include "engine/ops/quantized_product.h"

#include "engine/op/layout_rule.h"
#include "engine/ops/matmul.h"
#include "engine/ops/quantize.h"

namespace assay::ops {
namespace {

constexpr Rule parameter_shape{"parameter_shape",
                               "Scales and zero points are single, or one for each filter, row of A or column of B"};

constexpr size_t absent = 9;
constexpr QuantizedProduct::Ports integer_ports{0, absent, 2, 1, absent, 3, absent, absent, absent};
constexpr QuantizedProduct::Ports linear_ports{0, 1, 2, 3, 4, 5, 6, 7, 8};

Schema product(std::string_view name, std::string_view rule_prefix, std::vector<Port> inputs, const Schema& plain,
               bool has_scalars) {
  Schema schema{.name = name,
                .rule_prefix = rule_prefix,
                .family = "integer product",
                .inputs = std::move(inputs),
                .outputs = {{"y"}}};
  schema.rules = plain.rules;
  schema.rules.push_back(parameter_shape);
  if (has_scalars) schema.rules.push_back(rules::scalar);
  return schema;
}

// In the order of QuantizedProduct::Function.
const std::vector<Schema>& quantized_product_schemas() {
  static const std::vector<Schema> all = [] {
    const Schema& conv = Conv{}.schema();
    const Schema& matmul = MatMul{}.schema();
    Schema conv_integer = product("ConvInteger", "conv_integer",
                                  {{"x", byte_dtypes},
                                   {"w", byte_dtypes},
                                   Port{"x_zero_point"}.optional(),
                                   Port{"w_zero_point", {}, 1}.optional()},
                                  conv, true);
    std::erase_if(conv_integer.rules, [](const Rule& rule) { return rule.id == "bias_shape"; });
    return std::vector<Schema>{conv_integer,
                               product("MatMulInteger", "matmul_integer",
                                       {{"A", byte_dtypes},
                                        {"B", byte_dtypes},
                                        Port{"a_zero_point"}.optional(),
                                        Port{"b_zero_point", {}, 1}.optional()},
                                       matmul, false),
                               product("QLinearConv", "qlinear_conv",
                                       {{"x", byte_dtypes},
                                        {"x_scale", {DType::f32}},
                                        {"x_zero_point"},
                                        {"w", byte_dtypes},
                                        {"w_scale", {DType::f32}},
                                        {"w_zero_point", {}, 3},
                                        {"y_scale", {DType::f32}},
                                        {"y_zero_point", byte_dtypes},
                                        Port{"B", {DType::i32}}.optional()},
                                       conv, true),
                               product("QLinearMatMul", "qlinear_matmul",
                                       {{"a", byte_dtypes},
                                        {"a_scale", scale_dtypes},
                                        {"a_zero_point"},
                                        {"b", byte_dtypes},
                                        {"b_scale", {}, 1},
                                        {"b_zero_point", {}, 3},
                                        {"y_scale", {}, 1},
                                        {"y_zero_point", byte_dtypes}},
                                       matmul, true)
                                   .with_history({{21, history::NewTypes{{DType::f16, DType::bf16}}}})};
  }();
  return all;
}

// Finds the shape in which a scale or zero point broadcasts. A single value has rank 0.
struct ParameterViews {
  const Schema& schema;
  const Operands& inputs;

  bool is_single(size_t port) const { return !inputs.has(port) || inputs.type(port).size() == 1; }

  void require_single(size_t port) const {
    if (inputs.has(port)) require_scalar(schema.input(port).name, inputs.shape(port));
  }

  Shape along(size_t port, const Shape& target, size_t axis) const {
    if (is_single(port)) return {};
    require_shape(schema.input(port).name, inputs, port, {target[axis]}, parameter_shape);
    Shape view(target.size(), 1);
    view[axis] = target[axis];
    return view;
  }

  // One value for each row (`from_end` 2) or column (1), perhaps of each matrix in the batch.
  Shape of_matrices(size_t port, const Shape& operand, size_t from_end) const {
    if (is_single(port)) return {};
    const Shape& given = inputs.shape(port);
    require(operand.size() >= 2, parameter_shape, "{} has shape {}, but its operand is a vector",
            schema.input(port).name, given);
    if (given.size() == 1) return along(port, operand, operand.size() - from_end);
    Shape full = operand;
    full[operand.size() - (3 - from_end)] = 1;
    if (broadcast(given, full) == full) return given;
    throw violation_of(parameter_shape, "{} has shape {}, expected {}", schema.input(port).name, given, full)
        .expecting(ExpectedOperand::shape(port, given, full));
  }
};

// A product with a vector lacks the axis on which the other operand's scales have extent 1.
Shape without_axis(Shape view, bool lacks_it, int64_t from_end) {
  if (lacks_it && !view.empty()) view.erase(view.end() - from_end);
  return view;
}

}  // namespace

std::vector<QuantizedProduct> QuantizedProduct::family() {
  return family_of<QuantizedProduct>(quantized_product_schemas());
}
const Schema& QuantizedProduct::schema() const { return quantized_product_schemas()[static_cast<size_t>(function)]; }
QuantizedProduct::Ports QuantizedProduct::ports() const { return requantizes() ? linear_ports : integer_ports; }

void QuantizedProduct::fields(Fields& f) {
  if (is_conv()) conv.fields(f);
}

QuantizedProduct::Parts QuantizedProduct::parts(const Operands& inputs, DType dtype) const {
  const Ports port = ports();
  const Shape& a = inputs.shape(port.a);
  const Shape& b = inputs.shape(port.b);
  std::vector<std::optional<Operand>> widened{Operand{{dtype, a}}, Operand{{dtype, b}}};
  if (inputs.has(port.bias)) widened.emplace_back(Operand{{dtype, inputs.shape(port.bias)}});
  const Operands operands(std::move(widened));
  const TensorType y = (is_conv() ? conv.infer(operands) : MatMul{}.infer(operands))[0];
  const Node sums{is_conv() ? Operator(conv) : Operator(MatMul{}), operands, {y}, std::string(schema().name)};

  const ParameterViews views{schema(), inputs};
  views.require_single(port.y_scale);
  views.require_single(port.y_zero_point);
  if (!is_conv()) {
    return {sums, views.of_matrices(port.a_zero_point, a, 2), views.of_matrices(port.b_zero_point, b, 1),
            without_axis(views.of_matrices(port.a_scale, a, 2), b.size() == 1, 1),
            without_axis(views.of_matrices(port.b_scale, b, 1), a.size() == 1, 2)};
  }
  views.require_single(port.a_scale);
  views.require_single(port.a_zero_point);
  const size_t channel_axis = conv.data_layout == Layout::channels_last ? y.rank() - 1 : 1;
  return {sums, {}, views.along(port.b_zero_point, b, 0), {}, views.along(port.b_scale, y.shape, channel_axis)};
}

TensorTypes QuantizedProduct::infer(const Operands& inputs) const {
  return {{requantizes() ? inputs.dtype(ports().y_zero_point) : DType::i32, parts(inputs).sums.output().shape}};
}

void QuantizedProduct::layout(const LayoutQuery& query, LayoutChoice& choice) const {
  if (!is_conv()) return;
  choice.use_preferred_layout(query, conv.data_layout);
  choice.inputs[ports().b] = choice.inputs[ports().a];
  QuantizedProduct moved = *this;
  moved.conv.data_layout = query.preferred;
  choice.op = std::move(moved);
}

}  // namespace assay::ops
