#pragma once

#include "engine/op/operator.h"

namespace assay::ops {

// The catalog's entries from this folder: ONNX Runtime's own operators, which published models hold.
std::vector<Operator> microsoft_operators();

}  // namespace assay::ops
