#pragma once

#include "engine/op/node.h"

namespace assay {

// A backend must compute in f64 only if every float that the layer reads is one. Otherwise f32 is enough.
bool is_computed_in_f64(const Node& node);

// The type of the first float that the layer reads, if it has 16 bits. An f32 tensor counts as `f32_storage`.
std::optional<DType> native_16_bit_type(const Node& node, DType f32_storage = DType::f32);

}  // namespace assay
