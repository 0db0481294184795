#pragma once

#include <cstdint>
#include <string>
#include <vector>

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
  bool is_simulator = false;
  bool has_f16 = false;
  bool has_f64 = false;
  bool rounds_division_correctly = false;
  // The work-groups of kernels that tile or only move elements are squares with this side.
  int group_side = 8;
  int64_t compute_units = 1;
  int64_t largest_group = 0;
  std::vector<size_t> largest_group_sides;
  size_t local_memory = 0;

  int64_t wide_group() const { return int64_t{group_side} * group_side; }
};

}  // namespace assay::opencl
