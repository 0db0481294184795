#pragma once

#include "backends/opencl/device/device.h"
#include "backends/opencl/opencl.h"

namespace assay::opencl {

std::shared_ptr<Backend> backend_on(std::shared_ptr<Device> device, const Options& options = {});

}  // namespace assay::opencl
