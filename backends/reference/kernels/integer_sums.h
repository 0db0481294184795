#pragma once

#include "backends/reference/call.h"
#include "engine/ops/quantized_product.h"

namespace assay::reference {

// The exact sums of products of the operands less their zero points, with the bias. Undefined where they overflow i32.
std::vector<Integer> integer_sums(const ops::QuantizedProduct& op, Call& call);

}  // namespace assay::reference
