#pragma once

#include "conformance/case/case.h"

namespace assay::audit {

// From one tensor for each input port to one for each output port. An output of another type is fitted to its buffer.
using HostKernel = std::function<Tensors(const Node&, Tensors inputs, const Buffers&)>;

// A backend that takes what the reference takes, and runs all of it by one function.
std::shared_ptr<Backend> make_host_backend(std::string name, HostKernel kernel);

}  // namespace assay::audit
