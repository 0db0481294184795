#pragma once

#include "backends/opencl/custom/config/layer.h"
#include "backends/opencl/device/device.h"

namespace assay::opencl {

// Where a SimpleGPU kernel finds a tensor's elements. Each list has the order B, F, Y, X.
struct PaddedLayout {
  Shape extents;
  Permutation order;  // In memory, outermost first.
  Ints lower = Ints(4);
  Ints upper = Ints(4);

  static PaddedLayout compact(Shape shape, custom::TensorFormat format);

  Shape padded_extents() const;
  bool is_padded() const { return padded_extents() != extents; }
  Ints pitches() const;
  int64_t offset() const;
};

struct PaddedPort {
  custom::TensorPort port;
  PaddedLayout layout;
  size_t element_size = 0;
};

// Runs the kernel on padded copies of those tensors, whose padding holds poison.
Kernel on_padded_copies(Kernel kernel, std::shared_ptr<Device> device, const std::vector<PaddedPort>& ports,
                        std::string name);

}  // namespace assay::opencl
