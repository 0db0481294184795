#pragma once

#include "backends/reference/call.h"

namespace assay::reference {

// The operators that only move elements. They need no number type.
const MovementKernels& movement_kernels();

}  // namespace assay::reference
