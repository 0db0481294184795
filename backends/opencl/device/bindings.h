#pragma once

// Slow to compile: only the files that call OpenCL include this.
#define CL_TARGET_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include "backends/opencl/device/error_name.h"
#include "engine/base/error.h"
#include "engine/base/text.h"

namespace assay::opencl {

inline void check(cl_int status, std::string_view action) {
  if (status != CL_SUCCESS) throw DeviceError(text("OpenCL error {} while {}", error_name(status), action));
}

// Constructs one of the bindings' objects, which report failure through their last parameter.
template <class Object, class... Args>
Object create(std::string_view action, Args&&... args) {
  cl_int status = CL_SUCCESS;
  Object object(std::forward<Args>(args)..., &status);
  check(status, action);
  return object;
}

}  // namespace assay::opencl
