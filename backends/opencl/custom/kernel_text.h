#pragma once

#include "backends/opencl/custom/site.h"
#include "backends/opencl/device/schedule.h"

namespace assay::opencl {

// Gives every source its text. BadKernel if a file cannot be read.
void read_sources(custom::Layer& layer);

// Whether the stage needs cl_khr_fp16: it has values of type half, or it has such memory and no vload_half or
// vstore_half. Lines under an #if do not count, since they may be for other devices.
bool computes_in_half(const custom::Stage& stage, bool has_f16_tensor);

// An MVCL stage's program is its sources alone.
Program program_of(const custom::Stage& stage);
// A SimpleGPU stage's starts with the predefined macros and its Defines. `launch` has the work sizes.
Program program_of(const custom::Stage& stage, const Site& site, const Launch& launch);

// Empty if kernels have no such type.
std::string_view opencl_type(DType dtype);

}  // namespace assay::opencl
