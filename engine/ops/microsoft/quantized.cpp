#include "engine/ops/microsoft/quantized.h"

#include "engine/ops/microsoft/domain.h"
#include "engine/ops/quantize.h"
#include "engine/ops/quantized_product.h"
#include "engine/ops/softmax.h"

namespace assay::ops::microsoft {
namespace {

constexpr DTypeSet codes_8_bit{DType::i8, DType::u8};
constexpr size_t no_port = 99;

constexpr Port scale_port(std::string_view name) { return {name, {DType::f32}}; }

Schema qlinear_schema(std::string_view name, std::string_view rule_prefix, std::vector<Port> inputs,
                      std::vector<Rule> own_rules) {
  own_rules.push_back(rules::scalar);
  return in_domain({.name = name,
                    .rule_prefix = rule_prefix,
                    .family = "quantized function",
                    .inputs = std::move(inputs),
                    .outputs = {{"Y"}},
                    .rules = std::move(own_rules)});
}

std::vector<Port> unary_ports(bool needs_x_zero_point, bool needs_y_zero_point) {
  return {{"X", codes_8_bit},
          scale_port("x_scale"),
          {.name = "x_zero_point", .is_optional = !needs_x_zero_point},
          scale_port("y_scale"),
          {.name = "y_zero_point", .is_optional = !needs_y_zero_point}};
}

// In the order of QLinear::Function.
const std::vector<Schema>& qlinear_schemas() {
  static const std::vector<Port> binary{{"A", codes_8_bit},
                                        scale_port("A_scale"),
                                        Port{"A_zero_point"}.optional(),
                                        {"B"},
                                        scale_port("B_scale"),
                                        Port{"B_zero_point"}.optional(),
                                        scale_port("C_scale"),
                                        Port{"C_zero_point"}.optional()};
  static const std::vector<Port> choice{
      {"condition", {DType::boolean}}, {"X", codes_8_bit},    scale_port("x_scale"),
      {"x_zero_point", {}, 1},         {"Y", {}, 1},          scale_port("y_scale"),
      {"y_zero_point", {}, 1},         scale_port("z_scale"), {"z_zero_point", {}, 1}};
  static const std::vector<Rule> broadcasting{rules::broadcast, rules::size_overflow};
  static const std::vector<Schema> all{
      qlinear_schema("QLinearAdd", "qlinear_add", binary, broadcasting),
      qlinear_schema("QLinearMul", "qlinear_mul", binary, broadcasting),
      qlinear_schema("QLinearWhere", "qlinear_where", choice, broadcasting),
      qlinear_schema("QLinearSigmoid", "qlinear_sigmoid", unary_ports(false, false), {}),
      qlinear_schema("QLinearLeakyRelu", "qlinear_leaky_relu", unary_ports(false, false), {}),
      qlinear_schema("QLinearSoftmax", "qlinear_softmax", unary_ports(false, true), {rules::axis_range}),
      qlinear_schema("QLinearAveragePool", "qlinear_average_pool", unary_ports(false, false),
                     AveragePool{}.schema().rules),
      qlinear_schema("QLinearGlobalAveragePool", "qlinear_global_average_pool", unary_ports(true, true),
                     GlobalAveragePool{}.schema().rules)};
  return all;
}

// In the order of ScaledProduct::Function.
const std::vector<Schema>& scaled_product_schemas() {
  const auto matmul_rules = [] {
    std::vector<Rule> all = MatMul{}.schema().rules;
    all.push_back(parameter_shape);
    return all;
  };
  const auto gemm_rules = [] {
    std::vector<Rule> all = Gemm{}.schema().rules;
    all.insert(all.end(), {parameter_shape, rules::scalar});
    return all;
  };
  static const std::vector<Schema> all{in_domain({.name = "QGemm",
                                                  .rule_prefix = "qgemm",
                                                  .family = "integer product",
                                                  .inputs = {{"A", codes_8_bit},
                                                             scale_port("a_scale"),
                                                             {"a_zero_point"},
                                                             {"B", codes_8_bit},
                                                             scale_port("b_scale"),
                                                             {"b_zero_point", {}, 3},
                                                             Port{"C", {DType::i32}}.optional(),
                                                             scale_port("y_scale").optional(),
                                                             Port{"y_zero_point", codes_8_bit}.optional()},
                                                  .outputs = {{"Y"}},
                                                  .rules = gemm_rules()}),
                                       in_domain({.name = "MatMulIntegerToFloat",
                                                  .rule_prefix = "matmul_integer_to_float",
                                                  .family = "integer product",
                                                  .inputs = {{"A", codes_8_bit},
                                                             {"B", codes_8_bit},
                                                             {"a_scale", {DType::f32, DType::f16}},
                                                             {"b_scale", {}, 2},
                                                             Port{"a_zero_point"}.optional(),
                                                             Port{"b_zero_point", {}, 1}.optional(),
                                                             Port{"bias", {}, 2}.optional()},
                                                  .outputs = {{"Y"}},
                                                  .rules = matmul_rules()}),
                                       in_domain({.name = "DynamicQuantizeMatMul",
                                                  .rule_prefix = "dynamic_quantize_matmul",
                                                  .family = "integer product",
                                                  .inputs = {{"A", {DType::f32}},
                                                             {"B", codes_8_bit},
                                                             {"b_scale"},
                                                             Port{"b_zero_point", {}, 1}.optional(),
                                                             Port{"bias"}.optional()},
                                                  .outputs = {{"Y"}},
                                                  .rules = matmul_rules()})};
  return all;
}

// Kernels fold the zero points into one constant, so the codes are scaled before it is taken off.
OutputSlot real_values(const Parts& parts, OutputSlot codes, OutputSlot scale, OutputSlot zero_point) {
  const OutputSlot step = parts.reshape(scale, {});
  const OutputSlot scaled = parts.mul(parts.cast(codes, DType::f32), step);
  if (!zero_point) return scaled;
  return parts.sub(scaled, parts.mul(parts.cast(parts.reshape(zero_point, {}), DType::f32), step));
}

OutputSlot requantized(const Parts& parts, OutputSlot x, OutputSlot scale, OutputSlot zero_point, DType dtype) {
  OutputSlot steps = parts.div(x, parts.reshape(scale, {}));
  if (zero_point) steps = parts.add(steps, parts.cast(parts.reshape(zero_point, {}), DType::f32));
  // One rounding of a number below 256, which opens an exact tie both ways.
  const OutputSlot rounded =
      parts.apply(Unary::Function::round, within(parts, steps, parts.number(DType::f32, 0x1p-16)));
  const QuantizedRange range = QuantizedRange::of(dtype);
  const auto bound = [&](int64_t code) { return parts.number(DType::f32, static_cast<double>(code)); };
  return parts.cast(parts.builder.add(Clip{}, {rounded, bound(range.low), bound(range.high)}), dtype);
}

Layout layout_of(const QLinear& op) { return op.channels_last ? Layout::channels_last : Layout::channels_first; }

Shape pooled_shape(const QLinear& op, const Shape& image) {
  require_rank("X", image, 3);
  const Operands first({Operand{{DType::f32, to_channels_first(image, layout_of(op))}}});
  const TensorTypes types =
      op.function == QLinear::Function::average_pool ? op.pool.infer(first) : GlobalAveragePool{}.infer(first);
  return from_channels_first(types[0].shape, layout_of(op));
}

OutputSlot pooled(const Parts& parts, const QLinear& op, OutputSlot image) {
  const Permutation order = layout_change(layout_of(op), Layout::channels_first, parts.shape(image).size());
  const Operator pool = op.function == QLinear::Function::average_pool ? Operator(op.pool) : GlobalAveragePool{};
  return parts.transpose(parts.builder.add(pool, {parts.transpose(image, order)}), inverse(order));
}

OutputSlot softmax_at_opset(const Parts& parts, const QLinear& op, OutputSlot x) {
  if (op.opset >= 13) return parts.builder.add(Softmax{op.axis}, {x});
  const Shape& shape = parts.shape(x);
  const size_t axis = checked_axis(op.axis, shape.size());
  const OutputSlot rows = parts.reshape(x, {extent_between(shape, 0, axis), extent_between(shape, axis, shape.size())});
  return parts.reshape(parts.builder.add(Softmax{}, {rows}), shape);
}

bool is_one_number(const Operands& inputs, size_t input) {
  return inputs.rank(input) <= 1 && inputs.type(input).size() == 1;
}

// ONNX Runtime also takes scales for each row of A and for each matrix of B, which it does not document.
void require_product_parameters(const ScaledProduct& op, const Operands& inputs, int64_t columns) {
  const ScaledProduct::Ports port = op.ports();
  const bool is_gemm = op.function == ScaledProduct::Function::qgemm;
  for (const size_t input :
       {port.a_scale, port.a_zero_point, port.y_scale, port.y_zero_point, port.b_scale, port.b_zero_point}) {
    if (!inputs.has(input) || is_one_number(inputs, input)) continue;
    const bool is_of_b = input == port.b_scale || input == port.b_zero_point;
    const std::string_view name = op.schema().input(input).name;
    if (!is_gemm && (!is_of_b || inputs.rank(input) > 1)) {
      throw Unsupported(Why::shape, text("{} of shape {} is unsupported", name, inputs.shape(input)));
    }
    is_of_b ? require_parameter(op.schema(), inputs, input, {columns}) : require_scalar(name, inputs.shape(input));
  }
}

}  // namespace

std::vector<QLinear> QLinear::family() { return family_of<QLinear>(qlinear_schemas()); }
const Schema& QLinear::schema() const { return qlinear_schemas()[static_cast<size_t>(function)]; }

void QLinear::fields(Fields& f) {
  if (function == Function::leaky_relu) f("alpha", alpha);
  if (function == Function::softmax) {
    f({"axis", Role::axis}, axis);
    f(Fields::required("opset"), opset);
  }
  if (function == Function::average_pool) pool.fields(f);
  if (function >= Function::average_pool) f("channels_last", channels_last);
}

TensorTypes QLinear::infer(const Operands& inputs) const {
  const size_t first = first_operand();
  Shape shape = inputs.shape(0);
  for (size_t input = first; input < schema().inputs.size(); ++input) {
    if (input < first + 3 * operand_count() && (input - first) % 3 == 0) {
      shape = checked_broadcast(shape, inputs.shape(input));
    } else if (inputs.has(input)) {
      require_scalar(schema().input(input).name, inputs.shape(input));
    }
  }
  if (function == Function::softmax) checked_axis(axis, shape.size());
  return {{inputs.dtype(first), function >= Function::average_pool ? pooled_shape(*this, shape) : shape}};
}

NodeBuilder::Slots QLinear::expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  Parts::Slots x;
  size_t next = first_operand();
  for (; x.size() < operand_count(); next += 3)
    x.push_back(real_values(parts, inputs[next], inputs[next + 1], inputs[next + 2]));
  const auto result = [&] {
    switch (function) {
      case Function::add: return parts.add(x[0], x[1]);
      case Function::mul: return parts.mul(x[0], x[1]);
      case Function::where: return parts.where(inputs[0], x[0], x[1]);
      case Function::sigmoid: return parts.apply(Unary::Function::sigmoid, x[0]);
      case Function::leaky_relu: return parts.apply({Unary::Function::leaky_relu, alpha}, x[0]);
      case Function::softmax: return softmax_at_opset(parts, *this, x[0]);
      default: return pooled(parts, *this, x[0]);
    }
  };
  return {requantized(parts, result(), inputs[next], inputs[next + 1], node.output().dtype)};
}

ScaledProduct::Ports ScaledProduct::ports() const {
  switch (function) {
    case Function::qgemm: return {1, 2, 3, 4, 5, 6, 7, 8};
    case Function::integer_to_float: return {2, 4, 1, 3, 5, 6, no_port, no_port};
    default: return {no_port, no_port, 1, 2, 3, 4, no_port, no_port};
  }
}

std::vector<ScaledProduct> ScaledProduct::family() { return family_of<ScaledProduct>(scaled_product_schemas()); }
const Schema& ScaledProduct::schema() const { return scaled_product_schemas()[static_cast<size_t>(function)]; }

void ScaledProduct::fields(Fields& f) {
  if (function != Function::qgemm) return;
  f("alpha", gemm.alpha);
  f("transA", gemm.transpose_a);
  f("transB", gemm.transpose_b);
}

TensorTypes ScaledProduct::infer(const Operands& inputs) const {
  const Ports port = ports();
  const auto operand = [&](size_t input) {
    return inputs.has(input) ? std::optional(Operand{inputs.type(input)}) : std::nullopt;
  };
  const Operands product({operand(0), operand(port.b), operand(port.bias)});
  if (function == Function::qgemm) {
    require_rank("A", inputs.shape(0), 2, 2);
    require(inputs.has(port.y_scale) == inputs.has(port.y_zero_point), rules::input_count,
            "only one of y_scale and y_zero_point is given");
    const Shape shape = gemm.infer(product).at(0).shape;
    require_product_parameters(*this, inputs, shape[1]);
    return {{inputs.dtype(inputs.has(port.y_zero_point) ? port.y_zero_point : port.b_scale), shape}};
  }
  const int64_t columns = MatMul::sizes(inputs.shape(0), inputs.shape(port.b)).n;
  require_product_parameters(*this, inputs, columns);
  require_parameter(schema(), inputs, port.bias, {columns});
  return {{inputs.dtype(port.b_scale), MatMul{}.infer(product).at(0).shape}};
}

NodeBuilder::Slots ScaledProduct::expand(NodeBuilder& builder, const Node& node,
                                         const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const Ports port = ports();
  // A list of one number becomes a scalar.
  const auto parameter = [&](size_t input) {
    if (!node.inputs.has(input)) return OutputSlot{};
    return is_one_number(node.inputs, input) ? parts.reshape(inputs[input], {}) : inputs[input];
  };
  // Its codes, its scale and its zero point.
  const Parts::Slots a = function == Function::dynamic
                             ? builder.add_multi(DynamicQuantizeLinear{}, {inputs[0]})
                             : Parts::Slots{gemm.transpose_a ? parts.transpose_matrices(inputs[0]) : inputs[0],
                                            parameter(port.a_scale), parameter(port.a_zero_point)};
  const OutputSlot b = gemm.transpose_b ? parts.transpose_matrices(inputs[port.b]) : inputs[port.b];
  OutputSlot sums = builder.add(QuantizedProduct{QuantizedProduct::Function::matmul_integer},
                                {a[0], b, a[2], parameter(port.b_zero_point)});
  const bool is_gemm = function == Function::qgemm;
  if (is_gemm) sums = parts.add(sums, inputs[port.bias]);
  const OutputSlot factor =
      parts.scaled(parts.mul(parts.widened(a[1]), parts.widened(parameter(port.b_scale))), gemm.alpha);
  const OutputSlot product = parts.mul(parts.cast(sums, DType::f32), factor);
  const DType dtype = node.output().dtype;
  if (!is_float(dtype)) return {requantized(parts, product, inputs[port.y_scale], inputs[port.y_zero_point], dtype)};
  return {parts.add(parts.cast(product, dtype), is_gemm ? OutputSlot{} : parameter(port.bias))};
}

}  // namespace assay::ops::microsoft
