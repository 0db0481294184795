#pragma once

#include "backends/opencl/device/schedule.h"
#include "engine/tensor/shape.h"

namespace assay::opencl {

// The whole of input 0, into output 0.
Schedule plain_copy(const TensorType& type, const DeviceTraits& device);

inline Argument element_width(DType dtype) { return value(static_cast<int>(size_of(dtype))); }

}  // namespace assay::opencl
