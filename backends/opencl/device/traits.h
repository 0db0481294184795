#pragma once

#include <string>

namespace assay::opencl {

// What is known of a device without opening it.
struct DeviceTraits {
  std::string name;
  std::string vendor;
  std::string platform;
  std::string driver;
  // A simulator says that it is every kind at once. It counts as neither.
  bool is_cpu = false;
  bool is_gpu = false;
  bool has_f64 = false;
  bool rounds_division_correctly = false;
  // A tiled product's work-groups are squares with this side.
  int group_side = 8;
};

}  // namespace assay::opencl
