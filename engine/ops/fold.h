#pragma once

#include "engine/op/operator.h"
#include "engine/ops/window.h"

namespace assay::ops {

// Adds windows, each given as a column, back into the image that they were cut from.
struct Col2Im {
  enum Inputs : size_t { columns, image_shape, block_shape };
  Window window;

  // Validates. `input` is the image's extent.
  WindowAxes axes(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
};

// Puts each element at its index, which counts through the whole output. The rest is 0.
struct MaxUnpool {
  enum Inputs : size_t { x, indices, output_shape };
  Window window;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
};

}  // namespace assay::ops
