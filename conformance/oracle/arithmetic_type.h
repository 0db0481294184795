#pragma once

#include "engine/op/node.h"

namespace assay {

// A backend must compute in f64 only if every float that the layer reads is one. Otherwise f32 is enough.
bool is_computed_in_f64(const Node& node);

}  // namespace assay
