#pragma once

#include "backends/opencl/device/bindings.h"
#include "backends/opencl/device/traits.h"
#include "engine/backend/memory.h"

namespace assay::opencl {

// Buffers on the queue's device. With `in_host_memory` they lie in ordinary memory, and can be exported and imported.
std::shared_ptr<TensorFactory> device_memory(const cl::CommandQueue& queue, const DeviceTraits& device);

// For a buffer from device_memory(). Null if it is absent or empty, since OpenCL has no empty buffers.
cl_mem handle_of(const Buffer* buffer);

}  // namespace assay::opencl
