#pragma once

#include <cfloat>

#include "engine/tensor/low_bit.h"

namespace assay {

// The largest finite number of a float type. For any other type it is f64's, which bounds nothing.
inline double highest_float(DType dtype) {
  if (dtypes::low_bit_floats.contains(dtype)) return LowBitFloat::of(dtype).highest();
  return dtype == DType::f16 ? 65504 : dtype == DType::bf16 ? 0x1.fep127 : dtype == DType::f32 ? FLT_MAX : DBL_MAX;
}

}  // namespace assay
