#include "engine/ops/elementwise.h"

#include <limits>

#include "backends/onednn/ops/planners.h"
#include "backends/onednn/primitives/copy.h"
#include "backends/onednn/primitives/pointwise.h"
#include "engine/tensor/float_range.h"

namespace assay::onednn {
namespace {

using BinaryFunction = ops::Binary::Function;

Algorithm algorithm_of(const ops::Binary& op) {
  switch (op.function) {
    case BinaryFunction::add: return Algorithm::binary_add;
    case BinaryFunction::sub: return Algorithm::binary_sub;
    case BinaryFunction::mul:
    case BinaryFunction::logical_and: return Algorithm::binary_mul;
    case BinaryFunction::div: return Algorithm::binary_div;
    case BinaryFunction::logical_or: return Algorithm::binary_max;
    case BinaryFunction::logical_xor: return Algorithm::binary_ne;
    default: throw Unsupported(Why::op, text("oneDNN's binary has no {}", op.schema().name));
  }
}

void plan_power(const Node& node, Program& program) {
  const Operands& inputs = node.inputs;
  if (!inputs.is_constant(1) || inputs.type(1).size() != 1) {
    throw Unsupported(Why::shape, "oneDNN takes the exponent as one constant");
  }
  const auto exponent = static_cast<float>(inputs.value(1).real(0));
  const View x = exponent < 0 ? signed_input(program, 0) : program.real_input(0);
  eltwise(program, {Algorithm::eltwise_pow, 1, exponent}, x, program.real_output());
}

void plan_prelu(Program& program) {
  const View x = program.real_input(0);
  const View scaled = combined(program, Algorithm::binary_mul, x, program.real_input(1));
  const View is_negative = combined(program, Algorithm::binary_lt, x, program.scalar(0));
  select(program, is_negative, scaled, x, program.real_output());
}

void plan_binary(const ops::Binary& op, const Node& node, Program& program) {
  if (op.function == BinaryFunction::pow) return plan_power(node, program);
  if (op.function == BinaryFunction::prelu) return plan_prelu(program);
  const Algorithm algorithm = algorithm_of(op);
  const bool is_logical = node.output().dtype == DType::boolean;
  const View a = is_logical ? program.comparable_input(0) : program.real_input(0);
  const View b = is_logical                           ? program.comparable_input(1)
                 : op.function == BinaryFunction::div ? signed_input(program, 1)
                                                      : program.real_input(1);
  binary(program, algorithm, a, b, program.real_output());
}

void plan_compare(const ops::Compare& op, const Node&, Program& program) {
  using Relation = ops::Compare::Function;
  View a = program.comparable_input(0);
  View b = program.comparable_input(1);
  if (op.function == Relation::greater || op.function == Relation::greater_or_equal) std::swap(a, b);
  const bool is_strict = op.function == Relation::greater || op.function == Relation::less;
  const Algorithm order = is_strict ? Algorithm::binary_lt : Algorithm::binary_le;
  binary(program, op.function == Relation::equal ? Algorithm::binary_eq : order, a, b, program.real_output());
}

void plan_variadic(const ops::Variadic& op, const Node& node, Program& program) {
  using Kind = ops::Variadic::Function;
  const Algorithm algorithm = op.function == Kind::max   ? Algorithm::binary_max
                              : op.function == Kind::min ? Algorithm::binary_min
                                                         : Algorithm::binary_add;
  const size_t count = node.inputs.size();
  const View first = program.comparable_input(0);
  const View y = program.real_output();
  if (count == 1) return copy(program, first, y);
  for (size_t i = 1; i < count; ++i) binary(program, algorithm, i == 1 ? first : y, program.comparable_input(i), y);
  if (op.function == Kind::mean)
    binary(program, Algorithm::binary_div, y, program.scalar(static_cast<double>(count)), y);
}

void plan_where(const ops::Where& op, const Node&, Program& program) {
  const View condition = program.input(op.condition);
  const View x = program.input(op.x);
  const View y = program.input(op.y);
  select(program, condition, x, y, program.output());
}

// NaN if it is not known before the run.
float constant_bound(const Operands& inputs, size_t port, float if_absent) {
  if (!inputs.has(port)) return if_absent;
  return inputs.is_constant(port) ? static_cast<float>(inputs.value(port).real(0))
                                  : std::numeric_limits<float>::quiet_NaN();
}

void plan_clip(const ops::Clip&, const Node& node, Program& program) {
  using ops::Clip;
  const auto highest = static_cast<float>(std::min<double>(highest_float(node.inputs.dtype(Clip::x)), FLT_MAX));
  View x = program.comparable_input(Clip::x);
  const View y = program.real_output();
  const float low = constant_bound(node.inputs, Clip::low, -highest);
  const float high = constant_bound(node.inputs, Clip::high, highest);
  if (low <= high) return eltwise(program, Eltwise::clip(low, high), x, y);

  const auto bound_by = [&](size_t port, Algorithm algorithm) {
    const View bound = node.inputs.has(port) ? program.comparable_input(port).reshaped({})
                                             : program.scalar(port == Clip::low ? low : high);
    binary(program, algorithm, x, bound, y);
    x = y;
  };
  bound_by(Clip::low, Algorithm::binary_max);
  bound_by(Clip::high, Algorithm::binary_min);
}

}  // namespace

void add_elementwise(Planners& planners) {
  planners.add(plan_binary);
  planners.add(plan_compare);
  planners.add(plan_variadic);
  planners.add(plan_where);
  planners.add(plan_clip);
}

}  // namespace assay::onednn
