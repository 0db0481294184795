#pragma once

#include "conformance/generate/layer_builder.h"

namespace assay {

// One length for each batch item: all full, all short of the end, or ragged with zeros among them.
Samples draw_lengths(LayerBuilder& layer_builder, DType dtype, int64_t batch, int64_t steps);

}  // namespace assay
