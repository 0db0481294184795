#include "engine/ops/elementwise.h"

#include <limits>

#include "backends/onednn/ops/planners.h"
#include "backends/onednn/primitives/copy.h"
#include "backends/onednn/primitives/pointwise.h"

namespace assay::onednn {
namespace {

void plan_unary(const ops::Unary& op, const Node& node, Program& program) {
  const std::optional<ops::Activation> activation = op.as_activation();
  if (!activation) throw Unsupported(Why::op, text("{} is not mapped onto oneDNN's eltwise", node.op.name()));
  const View x = op.function == ops::Unary::Function::relu ? program.comparable_input(0) : program.real_input(0);
  activate(program, *activation, x, program.real_output());
}

Algorithm algorithm_of(const ops::Binary& op) {
  using Function = ops::Binary::Function;
  switch (op.function) {
    case Function::add: return Algorithm::binary_add;
    case Function::sub: return Algorithm::binary_sub;
    case Function::mul: return Algorithm::binary_mul;
    case Function::div: return Algorithm::binary_div;
    default: throw Unsupported(Why::op, text("{} is not mapped onto oneDNN's binary", op.schema().name));
  }
}

void plan_binary(const ops::Binary& op, const Node&, Program& program) {
  const View a = program.real_input(0);
  const View b = program.real_input(1);
  binary(program, algorithm_of(op), a, b, program.real_output());
}

// NaN if it is not known before the run.
float constant_bound(const Operands& inputs, size_t port, float if_absent) {
  if (!inputs.has(port)) return if_absent;
  return inputs.is_constant(port) ? static_cast<float>(inputs.value(port).real(0))
                                  : std::numeric_limits<float>::quiet_NaN();
}

void plan_clip(const ops::Clip&, const Node& node, Program& program) {
  using ops::Clip;
  constexpr float infinity = std::numeric_limits<float>::infinity();
  View x = program.comparable_input(Clip::x);
  const View y = program.real_output();
  if (!node.inputs.has(Clip::low) && !node.inputs.has(Clip::high)) return copy(program, x, y);

  const float low = constant_bound(node.inputs, Clip::low, -infinity);
  const float high = constant_bound(node.inputs, Clip::high, infinity);
  if (low <= high) return eltwise(program, Eltwise::clip(low, high), x, y);

  const auto bound_by = [&](size_t port, Algorithm algorithm) {
    if (!node.inputs.has(port)) return;
    binary(program, algorithm, x, program.comparable_input(port).reshaped({}), y);
    x = y;
  };
  bound_by(Clip::low, Algorithm::binary_max);
  bound_by(Clip::high, Algorithm::binary_min);
}

}  // namespace

void add_elementwise(Planners& planners) {
  planners.add(plan_unary);
  planners.add(plan_binary);
  planners.add(plan_clip);
}

}  // namespace assay::onednn
