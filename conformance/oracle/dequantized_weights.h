#pragma once

#include <optional>

#include "conformance/oracle/expected.h"
#include "engine/op/node.h"

namespace assay {

// A shortcut for the largest tensors of a quantized model: a DequantizeLinear of many exact, small integers to f32.
// Each result is one product, rounded once, and needs no lanes of its own. None for any other node.
// It holds for plain f32 arithmetic at the grade `standard`.
std::optional<Expected> expect_dequantized_weights(const Node& node, const std::vector<const Expected*>& inputs);

}  // namespace assay
