#pragma once

#include "backends/opencl/kernels/arguments.h"
#include "engine/tensor/dtype.h"

namespace assay::opencl {

// For kernels that take a tensor's element type as an argument.
inline int type_code(DType dtype) {
  static_assert(BOOLEAN == static_cast<int>(DType::boolean) && U8 == static_cast<int>(DType::u8));
  return static_cast<int>(dtype);
}

}  // namespace assay::opencl
