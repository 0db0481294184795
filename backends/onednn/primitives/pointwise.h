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
// Both operands broadcast.
void binary(Program& program, Algorithm algorithm, const View& a, const View& b, const View& to);
void activate(Program& program, const ops::Activation& activation, const View& from, const View& to);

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
