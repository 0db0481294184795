#include "engine/ops/unary.h"

#include <cmath>
#include <numbers>

#include "backends/onednn/ops/planners.h"
#include "backends/onednn/primitives/copy.h"
#include "backends/onednn/primitives/pointwise.h"

namespace assay::onednn {
namespace {

using UnaryFunction = ops::Unary::Function;

// Empty for a function that is no chain of eltwise primitives.
std::vector<Eltwise> chain_of(const ops::Unary& op) {
  const auto gelu =
      op.approximation == ops::Unary::Approximation::tanh ? Algorithm::eltwise_gelu_tanh : Algorithm::eltwise_gelu_erf;
  switch (op.function) {
    case UnaryFunction::abs: return {{Algorithm::eltwise_abs}};
    case UnaryFunction::neg: return {Eltwise::linear(-1)};
    case UnaryFunction::logical_not: return {Eltwise::linear(-1, 1)};
    case UnaryFunction::sqrt: return {{Algorithm::eltwise_sqrt}};
    case UnaryFunction::selu: return {{Algorithm::eltwise_elu, op.alpha}, Eltwise::linear(op.beta)};
    // Version 2.6 has these parameters built in.
    case UnaryFunction::hard_swish: return {{Algorithm::eltwise_hardswish, 1.0F / 6, 0.5F}};
    case UnaryFunction::mish: return {{Algorithm::eltwise_mish}};
    case UnaryFunction::gelu: return {{gelu}};
    default: return {};
  }
}

// Rounds to the nearest whole number, and steps back where that went the wrong way.
void round_towards(Program& program, bool is_down, const View& x, const View& y) {
  const View nearest = mapped(program, {Algorithm::eltwise_round}, x);
  const View overshot = is_down ? combined(program, Algorithm::binary_lt, x, nearest)
                                : combined(program, Algorithm::binary_lt, nearest, x);
  binary(program, is_down ? Algorithm::binary_sub : Algorithm::binary_add, nearest, overshot, y);
}

// Floor, Ceil and Round.
void make_whole(Program& program, UnaryFunction function, const View& x) {
  const View whole = program.temporary(x.shape);
  if (function == UnaryFunction::round) {
    eltwise(program, {Algorithm::eltwise_round}, x, whole);
  } else {
    round_towards(program, function == UnaryFunction::floor, x, whole);
  }
  // A zero is returned as it is, but additions and conversions lose its sign. So it is copied from the input.
  const View y = program.output();
  const View converted = y.dtype == DType::f32 ? whole : program.temporary(y.shape, y.dtype);
  if (y.dtype != DType::f32 && !y.empty()) program.reorder(plain(whole.flat()), plain(converted.flat()));
  select(program, combined(program, Algorithm::binary_eq, x, program.scalar(0)), program.input(0), converted, y);
}

void sign(Program& program, const View& x, const View& y) {
  const View zero = program.scalar(0);
  const View is_positive = combined(program, Algorithm::binary_lt, zero, x);
  binary(program, Algorithm::binary_sub, is_positive, combined(program, Algorithm::binary_lt, x, zero), y);
}

void shrink(Program& program, const ops::Unary& op, const View& x, const View& y) {
  const View upper = program.temporary(y.shape);
  const View is_above = combined(program, Algorithm::binary_lt, program.scalar(op.alpha), x);
  select(program, is_above, mapped(program, Eltwise::linear(1, -op.beta), x), program.scalar(0), upper);
  const View is_below = combined(program, Algorithm::binary_lt, x, program.scalar(-op.alpha));
  select(program, is_below, mapped(program, Eltwise::linear(1, op.beta), x), upper, y);
}

// Dividing by alpha and multiplying again would round the positive side, which must pass untouched.
void celu(Program& program, float alpha, const View& x, const View& y) {
  const View negative = combined(program, Algorithm::binary_min, x, program.scalar(0));
  const View scaled = combined(program, Algorithm::binary_div, negative, program.scalar(alpha));
  const View bent = mapped(program, {Algorithm::eltwise_elu, alpha}, scaled);
  binary(program, Algorithm::binary_add, mapped(program, {Algorithm::eltwise_relu}, x), bent, y);
}

// e^(rate * x) / 2, from two factors, since it is still finite a little past where the exponential overflows.
View half_exponential(Program& program, float rate, const View& x) {
  const View root = mapped(program, Eltwise::linear(rate / 2), x);
  exponential(program, root, root);
  return combined(program, Algorithm::binary_mul, mapped(program, Eltwise::linear(0.5F), root), root);
}

// (e^x + sign * e^-x) / 2
void hyperbolic(Program& program, float sign, const View& x, const View& y) {
  const View rising = half_exponential(program, 1, x);
  const View falling = half_exponential(program, -1, x);
  binary(program, sign < 0 ? Algorithm::binary_sub : Algorithm::binary_add, rising, falling, y);
}

// erf(x) = 2 gelu(z) / z - 1 at z = x sqrt(2). A steep tanh gives the sign, and keeps a NaN.
void error_function(Program& program, const View& x, const View& y) {
  const View z = program.temporary(y.shape);
  const Eltwise stretch = Eltwise::linear(std::numbers::sqrt2_v<float>);
  apply_in_turn(program, {{Algorithm::eltwise_abs}, Eltwise::clip(1e-10F, 6), stretch}, x, z);
  const View share = combined(program, Algorithm::binary_div, mapped(program, {Algorithm::eltwise_gelu_erf}, z), z);
  apply_in_turn(program, {Eltwise::linear(1e20F), {Algorithm::eltwise_tanh}}, x, y);
  binary(program, Algorithm::binary_mul, y, mapped(program, Eltwise::linear(2, -1), share), y);
}

void plan_unary(const ops::Unary& op, const Node& node, Program& program) {
  const bool is_exact = op.function == UnaryFunction::relu || op.function == UnaryFunction::abs ||
                        op.function == UnaryFunction::neg || op.function == UnaryFunction::sign ||
                        op.function == UnaryFunction::logical_not;
  const View x = is_exact                                   ? program.comparable_input(0)
                 : op.function == UnaryFunction::reciprocal ? signed_input(program, 0)
                                                            : program.real_input(0);
  if (op.function == UnaryFunction::floor || op.function == UnaryFunction::ceil || op.function == UnaryFunction::round)
    return make_whole(program, op.function, x);
  const View y = program.real_output();
  if (const std::optional<ops::Activation> activation = op.as_activation()) return activate(program, *activation, x, y);
  switch (op.function) {
    case UnaryFunction::sign: return sign(program, x, y);
    case UnaryFunction::shrink: return shrink(program, op, x, y);
    case UnaryFunction::log: return logarithm(program, x, y);
    case UnaryFunction::exp: return exponential(program, x, y);
    case UnaryFunction::sinh: return hyperbolic(program, -1, x, y);
    case UnaryFunction::cosh: return hyperbolic(program, 1, x, y);
    case UnaryFunction::erf: return error_function(program, x, y);
    case UnaryFunction::reciprocal: return binary(program, Algorithm::binary_div, program.scalar(1), x, y);
    case UnaryFunction::celu:
      if (!(op.alpha > 0)) throw Unsupported(Why::attribute, "Celu maps onto oneDNN's elu only for a positive alpha");
      return celu(program, op.alpha, x, y);
    default: break;
  }
  const std::vector<Eltwise> chain = chain_of(op);
  if (chain.empty()) throw Unsupported(Why::op, text("oneDNN's eltwise has no {}", node.op.name()));
  apply_in_turn(program, chain, x, y);
}

void plan_classify(const ops::Classify& op, const Node&, Program& program) {
  const View x = program.real_input(0);
  const View y = program.real_output();
  if (op.function == ops::Classify::Function::is_nan) {
    return eltwise(program, Eltwise::linear(-1, 1), combined(program, Algorithm::binary_eq, x, x), y);
  }
  if (!op.detect_negative && !op.detect_positive) return fill(program, y, 0);
  const View tested = op.detect_negative && op.detect_positive ? mapped(program, {Algorithm::eltwise_abs}, x) : x;
  binary(program, Algorithm::binary_eq, tested, program.scalar(op.detect_positive ? INFINITY : -INFINITY), y);
}

void plan_cast(const ops::Cast&, const Node& node, Program& program) {
  const DType from = node.inputs.dtype(0);
  const DType to = node.output().dtype;
  const bool keeps_bits = !is_float(from) && !is_float(to) && to != DType::boolean && size_of(from) == size_of(to);
  if (from == to || keeps_bits) {
    View bits = program.input(0);
    bits.dtype = to;
    return copy(program, bits, program.output());
  }
  if (!DTypeSet{DType::f32, DType::f16, DType::bf16, DType::i8, DType::u8, DType::boolean}.contains(to)) {
    throw Unsupported(Why::dtype, text("oneDNN's reorders are not used to convert to {}", to));
  }
  const View x = program.comparable_input(0);
  const View y = program.real_output();
  if (is_float(to)) return copy(program, x, y);
  if (to == DType::boolean) {
    return eltwise(program, Eltwise::linear(-1, 1), combined(program, Algorithm::binary_eq, x, program.scalar(0)), y);
  }
  // A reorder would round to nearest.
  const View signs = program.temporary(y.shape);
  sign(program, x, signs);
  round_towards(program, true, mapped(program, {Algorithm::eltwise_abs}, x), y);
  binary(program, Algorithm::binary_mul, y, signs, y);
}

}  // namespace

void add_unary(Planners& planners) {
  planners.add(plan_unary);
  planners.add(plan_classify);
  planners.add(plan_cast);
}

}  // namespace assay::onednn
