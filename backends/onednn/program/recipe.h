#pragma once

#include "backends/onednn/program/listing.h"
#include "engine/backend/backend.h"

namespace assay::onednn {

// Building it creates the primitives and runs those that depend only on constants. `threads` is as it was for planning.
Recipe make_recipe(Listing listing, std::optional<int> threads);

}  // namespace assay::onednn
