#pragma once

#include "conformance/generate/generator.h"

namespace assay {

// Fills an empty draft with a valid graph of 2 to 40 nodes that holds a layer from `subject`. Every tensor in it has
// a moderate size, and values on which the oracle's budget still means something. Growth stops on reaching `nodes`,
// which is otherwise drawn.
void grow_graph(Draft& draft, Draw& draw, const Generator& subject, DType dtype,
                std::optional<size_t> nodes = std::nullopt);

}  // namespace assay
