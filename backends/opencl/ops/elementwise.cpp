#include "engine/ops/elementwise.h"

#include "backends/opencl/ops/activation.h"
#include "backends/opencl/ops/low_bit.h"
#include "backends/opencl/ops/planners.h"

namespace assay::opencl {
namespace {

Launch launch_over(const Node& node, Program program, std::string entry, std::vector<Argument> arguments) {
  if (program.dtype == DType::boolean) program.dtype = DType::u8;
  return {std::move(program), std::move(entry), std::move(arguments), node.output().size()};
}

Schedule for_each_element(const Node& node, std::string entry, std::vector<Argument> arguments) {
  return only(launch_over(node, {{"elementwise.cl"}, node.inputs.dtype(0)}, std::move(entry), std::move(arguments)));
}

Argument element_count_of(const Node& node) { return value(narrow(node.output().size())); }

Argument broadcasting(const Node& node, std::initializer_list<size_t> inputs) {
  const Shape& shape = node.output().shape;
  std::vector<Ints> strides;
  for (const size_t input : inputs) strides.push_back(broadcast_strides(node.inputs.shape(input), shape));
  return value(Route::through(shape, strides).walk());
}

// One program serves every mixture of types. It computes in f64 only if it must, since a device may lack that.
Schedule in_mixed_types(const Node& node, DType second, std::string entry, std::vector<Argument> arguments) {
  static_assert(static_cast<int>(DType::boolean) == BOOLEAN);
  const DType first = node.inputs.dtype(0);
  for (const DType dtype : {first, second}) arguments.push_back(value(static_cast<int>(dtype)));
  const DType widest = first == DType::f64 || second == DType::f64 ? DType::f64 : DType::f32;
  return only(launch_over(node, {{"typed.cl", "mixed_types.cl"}, widest}, std::move(entry), std::move(arguments)));
}

Schedule plan_unary(const ops::Unary& op, const Node& node, const DeviceTraits&) {
  const DType dtype = node.output().dtype;
  if (op.as_activation()) {
    return for_each_element(
        node, "unary", {input(0), output(), element_count_of(node), value(activation_of(op.as_activation(), dtype))});
  }
  static_assert(static_cast<int>(ops::Unary::Function::gelu) == F_GELU);
  const bool is_approximate = op.approximation == ops::Unary::Approximation::tanh;
  const Activation function{is_approximate ? F_TANH_GELU : static_cast<int>(op.function), op.alpha, op.beta};
  return only(launch_over(node, {{"functions.cl"}, dtype}, "evaluate",
                          {input(0), output(), element_count_of(node), value(function)}));
}

Schedule plan_classify(const ops::Classify& op, const Node& node, const DeviceTraits&) {
  if (const auto dtype = node.low_bit_dtype()) throw Unsupported(Why::dtype, text("no kernel classifies {}", *dtype));
  const int infinities = (op.detect_negative ? FINDS_MINUS_INFINITY : 0) | (op.detect_positive ? FINDS_INFINITY : 0);
  const int finds = op.function == ops::Classify::Function::is_nan ? FINDS_NAN : infinities;
  return for_each_element(node, "classify", {input(0), output(), element_count_of(node), value(finds)});
}

Schedule plan_cast(const ops::Cast& op, const Node& node, const DeviceTraits&) {
  if (node.low_bit_dtype()) {
    return only(low_bit_launch(node, "cast_low_bit",
                               {input(0), output(), element_count_of(node), format_argument(node.inputs.dtype(0)),
                                format_argument(node.output().dtype, op.saturate, op.round_mode)}));
  }
  return in_mixed_types(node, node.output().dtype, "cast", {input(0), output(), element_count_of(node)});
}

int function_of(const ops::Binary& op) {
  using Function = ops::Binary::Function;
  switch (op.function) {
    case Function::add: return ADD;
    case Function::sub: return SUBTRACT;
    case Function::mul: return MULTIPLY;
    case Function::div: return DIVIDE;
    case Function::mod: return op.fmod ? REMAINDER : MODULO;
    case Function::prelu: return PRELU;
    case Function::bit_shift: return op.direction == ops::Binary::Direction::left ? SHIFT_LEFT : SHIFT_RIGHT;
    case Function::bitwise_and:
    case Function::logical_and: return BITS_AND;
    case Function::bitwise_or:
    case Function::logical_or: return BITS_OR;
    default: return BITS_XOR;
  }
}

Schedule plan_binary(const ops::Binary& op, const Node& node, const DeviceTraits&) {
  std::vector<Argument> arguments{input(0), input(1), output(), broadcasting(node, {0, 1})};
  if (op.function == ops::Binary::Function::pow) return in_mixed_types(node, node.inputs.dtype(1), "power", arguments);
  arguments.push_back(value(function_of(op)));
  return for_each_element(node, "binary", arguments);
}

Schedule plan_compare(const ops::Compare& op, const Node& node, const DeviceTraits&) {
  // In the order of ops::Compare::Function.
  constexpr std::array<int, 5> accepted{IS_EQUAL, IS_ABOVE, IS_ABOVE | IS_EQUAL, IS_BELOW, IS_BELOW | IS_EQUAL};
  return for_each_element(
      node, "compare",
      {input(0), input(1), output(), broadcasting(node, {0, 1}), value(accepted.at(static_cast<size_t>(op.function)))});
}

Schedule plan_variadic(const ops::Variadic& op, const Node& node, const DeviceTraits&) {
  using Function = ops::Variadic::Function;
  const int function = op.function == Function::max ? LARGER : op.function == Function::min ? SMALLER : ADD;
  const size_t count = node.inputs.size();
  const int divisor = op.function == Function::mean ? narrow(static_cast<int64_t>(count)) : 1;
  if (count == 2 && divisor == 1) {
    return for_each_element(node, "binary",
                            {input(0), input(1), output(), broadcasting(node, {0, 1}), value(function)});
  }
  const TensorType& type = node.output();
  Schedule schedule{"fold"};
  const Argument running = schedule.scratch(type.size() * std::max(size_of(type.dtype), sizeof(float)));
  for (size_t i = 0; i < count; ++i) {
    schedule.launches.push_back(
        launch_over(node, {{"elementwise.cl"}, type.dtype}, "fold",
                    {input(i), running, i + 1 == count ? output() : no_buffer(), broadcasting(node, {i}),
                     value(function), value<int>(i == 0), value(divisor)}));
  }
  return schedule;
}

Schedule plan_where(const ops::Where& op, const Node& node, const DeviceTraits&) {
  const size_t width = size_of(node.output().dtype);
  const DType bits = width == 1 ? DType::u8 : width == 2 ? DType::u16 : width == 4 ? DType::u32 : DType::u64;
  return only(launch_over(
      node, {{"elementwise.cl"}, bits}, "where",
      {input(op.condition), input(op.x), input(op.y), output(), broadcasting(node, {op.condition, op.x, op.y})}));
}

Schedule plan_clip(const ops::Clip& op, const Node& node, const DeviceTraits&) {
  return for_each_element(node, "clip", {input(op.x), input(op.low), input(op.high), output(), element_count_of(node)});
}

}  // namespace

void add_elementwise(Planners& planners) {
  planners.add(plan_unary);
  planners.add(plan_classify);
  planners.add(plan_cast);
  planners.add(plan_binary);
  planners.add(plan_compare);
  planners.add(plan_variadic);
  planners.add(plan_where);
  planners.add(plan_clip);
}

}  // namespace assay::opencl
