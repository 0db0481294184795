#pragma once

#include "backends/reference/call.h"
#include "engine/ops/random_draw.h"

namespace assay::reference {

// Where the backend's own draws can be seen, they are right if they have the range and the distribution that the layer
// asks for. Elsewhere nothing is known of them.
void random_draw(const ops::RandomDraw& op, Call& call);

}  // namespace assay::reference
