#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/backend/backend.h"

namespace assay::opencl {

struct Options {
  // An index into list_devices(), `cpu`, `gpu`, or part of a platform's, vendor's or device's name in any letter case.
  // Empty: a GPU if there is one, else the first device.
  std::string device;
};

// Throws BadInput if no device matches. One thread at a time may use a backend, its kernels and its buffers.
std::shared_ptr<Backend> make_backend(const Options& options);

// One line for each device, which starts with its index.
std::vector<std::string> list_devices();

}  // namespace assay::opencl
