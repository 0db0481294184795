#include "backends/opencl/device/choice.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace assay::opencl {
namespace {

bool matches(const DeviceTraits& device, size_t index, const std::string& wanted) {
  if (wanted == "cpu") return device.is_cpu;
  if (wanted == "gpu") return device.is_gpu;
  if (wanted.find_first_not_of("0123456789") == std::string::npos) return wanted == std::to_string(index);

  const auto holds = [&](const std::string& name) { return lower_case(name).find(wanted) != std::string::npos; };
  // PoCL spells its name out.
  return holds(device.name) || holds(device.vendor) || holds(device.platform) ||
         (wanted == "pocl" && device.platform == "Portable Computing Language");
}

}  // namespace

std::vector<std::string> device_lines(std::span<const DeviceTraits> devices) {
  std::vector<std::string> lines;
  for (const DeviceTraits& device : devices) {
    const std::string_view kind = device.is_gpu ? "gpu" : device.is_cpu ? "cpu" : "other";
    lines.push_back(text("{}: {} ({}, {})", lines.size(), device.name, kind, device.platform));
  }
  return lines;
}

size_t choose_device(std::span<const DeviceTraits> devices, std::string_view wanted) {
  constexpr std::string_view registration = "name its library in a .icd file in /etc/OpenCL/vendors or OCL_ICD_VENDORS";
  if (devices.empty()) {
    throw BadInput(
        text("there is no OpenCL device: install a driver (pocl-opencl-icd runs on any CPU), or {}", registration));
  }
  if (wanted.empty()) {
    const auto gpu = std::ranges::find_if(devices, &DeviceTraits::is_gpu);
    return gpu == devices.end() ? 0 : gpu - devices.begin();
  }
  for (size_t index = 0; index < devices.size(); ++index) {
    if (matches(devices[index], index, lower_case(wanted))) return index;
  }
  throw BadInput(
      text("no OpenCL device matches \"{}\". Give device= an index or part of a name from this list:\n  {}\n"
           "If a driver is installed but missing here, {}",
           wanted, join(device_lines(devices), "\n  "), registration));
}

}  // namespace assay::opencl
