#pragma once

#include "engine/backend/backend.h"
#include "engine/graph/graph.h"

namespace assay {

// Moves the batch normalizations, constant biases and activation that follow a Conv or a Gemm into it, in an assigned
// graph. A follower is fused only if it is the sole reader, it is on the same backend, that backend plans the result,
// and storing the new weights and bias costs no more than one f32 rounding.
void fuse_layers(Graph& graph, const Backends& backends);

}  // namespace assay
