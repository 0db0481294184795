#pragma once

#include "backends/opencl/kernels/arguments.h"
#include "engine/base/error.h"
#include "engine/ops/activation.h"
#include "engine/tensor/dtype.h"

namespace assay::opencl {

// As activation.cl takes it, for elements of `dtype`.
inline Activation activation_of(const std::optional<ops::Activation>& activation, DType dtype) {
  static_assert(static_cast<int>(ops::Activation::Kind::clip) == CLIP);
  if (!activation) return {NO_ACTIVATION, 0, 0};
  if (!is_float(dtype) && activation->kind != ops::Activation::Kind::relu) {
    throw Unsupported(Why::dtype, text("there is no {} for {}", activation->name(), dtype));
  }
  return {static_cast<int>(activation->kind), activation->alpha, activation->beta};
}

}  // namespace assay::opencl
