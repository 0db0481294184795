#pragma once

#include "backends/opencl/device/schedule.h"
#include "backends/opencl/ops/walk.h"
#include "engine/base/error.h"
#include "engine/op/node.h"
#include "engine/op/op_table.h"

namespace assay::opencl {

// A planner refuses a layer by throwing Unsupported. It sees no layer whose outputs are all empty.
using Planners = OpTable<Schedule, const Node&, const DeviceTraits&>;

void add_elementwise(Planners& planners);
void add_indexing(Planners& planners);
void add_lstm(Planners& planners);
void add_movement(Planners& planners);
void add_batch_normalization(Planners& planners);
void add_pools(Planners& planners);
void add_products(Planners& planners);
void add_quantization(Planners& planners);
void add_resize(Planners& planners);
void add_normalization(Planners& planners);
void add_reductions(Planners& planners);

inline Unsupported no_kernel(const Node& node) {
  return {Why::op, text("there is no OpenCL kernel for {}", node.op.name())};
}

// A schedule of one launch, named after its kernel function.
inline Schedule only(const Launch& launch) { return {launch.entry, {launch}}; }

}  // namespace assay::opencl
