#pragma once

#include "conformance/generators/generator.h"

namespace assay {

// Fills an empty draft with a valid graph of 2 to 40 nodes that holds a layer from `subject`. Every tensor in it has
// a moderate size, and values on which the oracle's budget still means something.
void grow_graph(Draft& draft, Draw& draw, const Generator& subject, DType dtype);

}  // namespace assay
