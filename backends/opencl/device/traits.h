#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/base/error.h"
#include "engine/base/text.h"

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
  size_t largest_buffer = 0;   // In bytes.
  size_t slice_alignment = 1;  // A sub-buffer starts at a multiple of this many bytes.

  int64_t wide_group() const { return int64_t{group_side} * group_side; }
  // The largest power of two up to `wanted` that the device allows for a work-group of one dimension.
  int64_t fitted_group(int64_t wanted) const {
    const size_t most =
        std::min({static_cast<size_t>(wanted), static_cast<size_t>(largest_group), largest_group_sides.at(0)});
    return static_cast<int64_t>(std::bit_floor(most));
  }
  // The kernels that tile need a whole wide group, and up to 17 KiB of local memory. Each has a plain counterpart.
  bool can_tile() const { return fitted_group(wide_group()) == wide_group() && local_memory >= size_t{17} * 1024; }
};

inline void require_buffer_fits(size_t bytes, const DeviceTraits& device) {
  if (bytes <= device.largest_buffer) return;
  throw Unsupported(Why::device, text("a buffer of {} bytes is needed, and {} allocates at most {} at once", bytes,
                                      device.name, device.largest_buffer));
}

}  // namespace assay::opencl
