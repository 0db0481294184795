#pragma once

#include "conformance/case/case.h"
#include "engine/graph/graph.h"

namespace assay {

// Binds the inputs, and throws InvalidGraph if a layer cannot take the values that come straight from an input or a
// constant, such as an index that is out of range. It computes nothing.
void check_given_values(Graph& typed, const Tensors& inputs);

}  // namespace assay
