#pragma once

#include <string>

#include "engine/op/fields.h"

namespace assay::ops {

// A function of one element with up to two parameters, as recurrent layers name them and as Conv and Gemm fuse them.
struct Activation {
  enum class Kind {
    sigmoid,
    tanh,
    relu,
    affine,            // alpha * x + beta
    leaky_relu,        // x < 0 ? alpha * x : x
    thresholded_relu,  // x > alpha ? x : 0
    scaled_tanh,       // alpha * tanh(beta * x)
    hard_sigmoid,      // min(max(alpha * x + beta, 0), 1)
    elu,               // x < 0 ? alpha * (exp(x) - 1) : x
    softsign,          // x / (1 + |x|)
    softplus,          // log(1 + exp(x))
    clip,              // min(max(x, alpha), beta). Only fusion makes it.
  };

  Kind kind = Kind::relu;
  float alpha = 0;
  float beta = 0;

  // With ONNX's default parameters. Letter case is ignored.
  static std::optional<Activation> named(std::string_view name);
  std::string_view name() const;
  size_t parameter_count() const;
  bool operator==(const Activation&) const = default;
};
std::string printable(const Activation& activation);

// Lists a fused activation among an operator's internal fields.
void list_fused_activation(Fields& f, const std::optional<Activation>& activation);

}  // namespace assay::ops
