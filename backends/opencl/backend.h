#pragma once

#include "backends/opencl/device/device.h"
#include "engine/backend/backend.h"

namespace assay::opencl {

std::shared_ptr<Backend> backend_on(std::shared_ptr<Device> device);

}  // namespace assay::opencl
