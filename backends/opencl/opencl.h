#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/opencl/custom/config/layer.h"
#include "engine/backend/backend.h"

namespace assay::opencl {

struct Options {
  // An index into list_devices(), `cpu`, `gpu`, or part of a platform's, vendor's or device's name in any letter case.
  // Empty: a GPU if there is one, else the first device.
  // `oclgrind` is that simulator, whose reports of overruns, races and uninitialised values become MemoryFault.
  std::string device;
  // The simulator is thousands of times slower than a device, so it refuses a layer whose tensors hold more elements.
  int64_t most_simulated_elements = 4096;

  // Users' kernels: from custom::load_layer_file(), or written in C++. They join the examples, or replace them by name.
  custom::Layers layers;
  // Whether the built-in kernel of the same name takes a node that none of a custom layer's bindings fits.
  bool fall_back = true;
  // Whether custom layers' outputs start as zeros, for kernels that add to them.
  bool zero_outputs = false;
  // Checks for overruns in the memory that a session cannot see: custom layers' temporary buffers and batch items.
  bool guard = false;
  // Varies from shape to shape what a layer's file leaves to the runtime: the local size, and its tensors' padding.
  bool vary = false;
};

// Throws BadInput if no device matches or a layer is not valid.
// One thread at a time may use a backend, its kernels and its buffers.
std::shared_ptr<Backend> make_backend(const Options& options);

// One line for each device, which starts with its index.
std::vector<std::string> list_devices();

}  // namespace assay::opencl
