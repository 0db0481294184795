#pragma once

#include "conformance/sources/custom/layer_source.h"
#include "conformance/sources/series.h"

namespace assay {

// The cases of one custom layer, whose `bindings` they take turns to reach. Each is a function of the seed, the
// layer's name, its index and the options. BadInput if none can be made.
Series layer_series(const custom::Layers& bindings, CustomLayerSource source, const Strings& bounds,
                    const Selection& selection);

}  // namespace assay
