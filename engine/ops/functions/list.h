#pragma once

#include "engine/op/operator.h"

namespace assay::ops {

// The catalog's entries from this folder: operators that ONNX defines as functions of simpler ones.
std::vector<Operator> function_operators();

}  // namespace assay::ops
