#pragma once

#include "backends/opencl/device/bindings.h"
#include "backends/opencl/device/device.h"

namespace assay::opencl {

// Loads Oclgrind, which its package does not register as a driver. BadInput if it is not installed.
cl::Device load_oclgrind();

// A device that runs every kernel under all of Oclgrind's checks, and throws MemoryFault for what they report.
// It sets Oclgrind's environment variables.
std::shared_ptr<Device> open_simulator(const cl::Device& device, DeviceTraits traits);

}  // namespace assay::opencl
