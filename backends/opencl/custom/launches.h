#pragma once

#include "backends/opencl/custom/site.h"
#include "backends/opencl/device/device.h"

namespace assay::opencl {

// The layer as the device will run it: in MVCL, with only the bindings that its kernels declare, in their order.
// That takes the compiler. Unsupported if it computes in half and the device cannot.
custom::Layer as_declared(custom::Layer layer, const Node& node, Device& device);

// The launches for one batch item of such a layer. Unsupported if the node rules them out, and BadKernel if a kernel
// does not compile or does not take the arguments that are bound.
Schedule schedule_at(const Site& site, Device& device);

}  // namespace assay::opencl
