#pragma once

#include "conformance/case/case.h"
#include "conformance/case/random.h"

// Rewrites of a generated graph into forms that exporters write. They keep what it computes.
namespace assay {

// The constant shapes that Reshape and Expand are given are computed instead, with Shape, Gather, Unsqueeze and
// Concat, so that they follow the data. An output may also be added in flattened form, as x.view(x.size(0), -1).
void compute_shapes(Case& edited, Random& random);

// Moves some consecutive nodes into a model-local function, and some of their attributes to the call or to the
// function's defaults. That function may become part of a second one.
void move_into_functions(Case& edited, Random& random);

}  // namespace assay
