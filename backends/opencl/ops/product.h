#pragma once

#include <array>

#include "backends/opencl/device/schedule.h"
#include "engine/op/node.h"

namespace assay::opencl {

// Whether a product of [m, k] by [k, n] fills enough of a tile to gain from one.
bool is_worth_tiling(int64_t m, int64_t n, int64_t k);

// As results show it.
std::string product_name(const Launch& launch);

// y = a times the transpose of b, for row-major a [m, k] and b [n, k]. The buffers are a, b and y.
Launch times_transpose(int64_t m, int64_t n, int64_t k, const std::array<Argument, 3>& buffers, DType dtype,
                       const DeviceTraits& device);

// The launch for a Conv or a MatMul that is part of another layer. The buffers are a, b, the bias and y.
Launch product_between(const Node& node, const std::array<Argument, 4>& buffers, const DeviceTraits& device);

}  // namespace assay::opencl
