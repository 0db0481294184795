#pragma once

#include <memory>
#include <string_view>

#include "backends/opencl/device/schedule.h"
#include "backends/opencl/device/traits.h"
#include "engine/backend/backend.h"

namespace assay::opencl {

// A context, its one in-order queue, and the programs built so far. It keeps OpenCL's headers from the other files.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceTraits& traits() const = 0;
  virtual std::shared_ptr<TensorFactory> memory() const = 0;
  // Builds the programs that are new to this device, and allocates the scratch buffers.
  virtual Kernel compile(std::shared_ptr<const Schedule> schedule) = 0;
  // Builds the program, as only its compiler can tell.
  virtual Signature signature(const Program& program, const std::string& entry) = 0;
  // Between two buffers of memory(), at any offsets, behind the kernels already started.
  virtual void copy(const Buffer& from, size_t from_offset, Buffer& to, size_t to_offset, size_t count) = 0;
  virtual size_t programs_built() const = 0;
  virtual void finish() = 0;
};

// `wanted` is Options::device.
std::shared_ptr<Device> open_device(std::string_view wanted);

}  // namespace assay::opencl
