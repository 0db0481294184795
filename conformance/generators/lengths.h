#pragma once

#include "conformance/generators/sketch.h"

namespace assay {

// One length for each batch item: all full, all short of the end, or ragged with zeros among them.
Samples draw_lengths(Sketch& sketch, DType dtype, int64_t batch, int64_t steps);

}  // namespace assay
