#pragma once

#include "backends/onednn/program/program.h"
#include "engine/ops/activation.h"

// Arithmetic on the elements of f32 views. `to` is dense, and may be the very view that the first operand is.
namespace assay::onednn {

struct Eltwise {
  Algorithm algorithm;
  float alpha = 0;
  float beta = 0;

  static Eltwise linear(float factor, float shift = 0) { return {Algorithm::eltwise_linear, factor, shift}; }
  // `high` wins where the bounds cross.
  static Eltwise clip(float low, float high) { return {Algorithm::eltwise_clip, std::min(low, high), high}; }
};

void eltwise(Program& program, const Eltwise& function, const View& from, const View& to);
void apply_in_turn(Program& program, const std::vector<Eltwise>& chain, const View& from, const View& to);
// Both operands broadcast.
void binary(Program& program, Algorithm algorithm, const View& a, const View& b, const View& to);
// The same two, into a new temporary. Of the comparisons, lt, le and eq are false for a NaN; the others need not be.
View mapped(Program& program, const Eltwise& function, const View& from);
View combined(Program& program, Algorithm algorithm, const View& a, const View& b);
// Unlike eltwise_exp, it keeps a NaN.
void exponential(Program& program, const View& from, const View& to);
// Unlike eltwise_log, which errs by 4e-6 between 1 and 2, it is as accurate as the exponential.
void logarithm(Program& program, const View& from, const View& to);
// Program::real_input() for where the sign of a zero counts, which converting from 16 bits loses.
View signed_input(Program& program, size_t port);
// Moves elements of any type, bit for bit. `condition` holds 0 and 1, as f32 or bool. All three inputs broadcast.
void select(Program& program, const View& condition, const View& if_true, const View& if_false, const View& to);
// oneDNN starts a maximum at the lowest finite number, and returns that where all terms are -inf; a minimum likewise.
// This mends it. `extreme` adds the primitive that reduces a view like `from` to one like `to`.
void extreme_with_infinities(Program& program, bool is_maximum, const View& from, const View& to,
                             const std::function<void(const View&, const View&)>& extreme);
void activate(Program& program, const ops::Activation& activation, const View& from, const View& to);
// As recurrent layers define the functions: their ThresholdedRelu also passes an input equal to alpha.
void activate_gate(Program& program, const ops::Activation& activation, const View& from, const View& to);

// What a convolution or a matrix product does to its sums: activation(factor * sums + what the destination held).
struct Epilogue {
  float factor = 1;
  bool accumulates = false;
  std::optional<ops::Activation> activation;

  dnnl::primitive_attr post_ops() const;
  // Applies an activation that post-ops cannot express.
  void complete(Program& program, const View& result) const;
  // The whole of it, for sums of no terms, which crash oneDNN or leave its destination unwritten.
  void apply_to_bias(Program& program, const std::optional<View>& bias, const View& result) const;
};

}  // namespace assay::onednn
