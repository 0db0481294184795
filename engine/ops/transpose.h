#pragma once

#include "engine/op/operator.h"
#include "engine/tensor/permutation.h"

namespace assay::ops {

struct Transpose {
  Permutation perm;  // Empty: the axes in reverse.

  Permutation permutation(size_t rank) const;

  const Schema& schema() const;
  void fields(Fields& f) { f({"perm", Role::permutation}, perm); }
  TensorTypes infer(const Operands& inputs) const;
  void layout(const LayoutQuery& query, LayoutChoice& choice) const;
};

}  // namespace assay::ops
