#pragma once

#include "engine/op/operator.h"

namespace assay::ops {

// A sum of products over labelled axes, as in "ij,jk->ik".
struct Einsum {
  // Each letter has a number, and so has each axis that the ellipsis stands for.
  struct Labels {
    Shape extents;             // By label.
    std::vector<Ints> inputs;  // The label of each axis.
    Ints output;
    Ints summed;

    Shape shape_of(const Ints& labels) const;
  };

  std::string equation;

  // Validates.
  Labels resolve(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  Numerics numerics(const Operands& inputs) const;
};

// The determinant of each matrix in the last two axes.
struct Det {
  const Schema& schema() const;
  TensorTypes infer(const Operands& inputs) const;
};

}  // namespace assay::ops
