#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/opencl/device/traits.h"

namespace assay::opencl {

std::vector<std::string> device_lines(std::span<const DeviceTraits> devices);

// The index of the device that Options::device asks for. Throws BadInput if there is none.
size_t choose_device(std::span<const DeviceTraits> devices, std::string_view wanted);

}  // namespace assay::opencl
