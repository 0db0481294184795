#pragma once

#include "engine/op/operator.h"
#include "engine/ops/activation.h"

namespace assay::ops {

// activation(alpha * A.B + beta * C). A is a vector, a matrix or a batch of matrices, and B is one matrix.
struct Gemm {
  enum Inputs : size_t { a, b, c };
  float alpha = 1;
  float beta = 1;
  bool transpose_a = false;
  bool transpose_b = false;
  std::optional<Activation> activation;  // Set by fusion.
  // From opset 29, beta=0 drops C. Before it, a backend may also multiply an infinite or NaN element of C by 0.
  bool zero_beta_drops_c = false;

  // After the transpositions A is [batch..., m, k] and B is [k, n]. A vector counts as one row.
  struct Sizes {
    Shape batch;
    int64_t m;
    int64_t k;
    int64_t n;
    bool is_a_transposed;  // False for a vector, whatever transA says.
  };
  Sizes sizes(const Operands& inputs) const;

  Gemm defaults() const { return {.zero_beta_drops_c = zero_beta_drops_c}; }
  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  Numerics numerics(const Operands& inputs) const;
};

// NumPy's matmul.
struct MatMul {
  // Both operands as batches of matrices, [a_batch..., m, k] and [b_batch..., k, n]. The batch shapes have one rank.
  struct Sizes {
    Shape a_batch;
    Shape b_batch;
    Shape batch;
    int64_t m;
    int64_t k;
    int64_t n;
  };
  static Sizes sizes(const Shape& a, const Shape& b);

  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
  Numerics numerics(const Operands& inputs) const;
};

}  // namespace assay::ops
