#pragma once

#include "backends/opencl/device/schedule.h"
#include "engine/op/node.h"
#include "engine/ops/unary.h"

// For the kernels of low_bit.cl.
namespace assay::opencl {

Argument format_argument(DType dtype, bool saturates = true, ops::Cast::RoundMode rounding = ops::Cast::RoundMode::up);
// One work-item for each element of the output.
Launch low_bit_launch(const Node& node, std::string entry, std::vector<Argument> arguments);

}  // namespace assay::opencl
