#pragma once

#include "engine/op/operator.h"
#include "engine/ops/activation.h"

namespace assay::ops {

// activation(alpha * A.B + beta * C)
struct Gemm {
  enum Inputs : size_t { a, b, c };
  float alpha = 1;
  float beta = 1;
  bool transpose_a = false;
  bool transpose_b = false;
  std::optional<Activation> activation;  // Set by fusion.

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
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
};

}  // namespace assay::ops
