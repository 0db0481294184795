#pragma once

#include "conformance/generate/draw.h"

namespace assay {

// A shape that broadcasts to `target`: the same, a scalar, one value for each channel, or with random axes at 1.
Shape draw_narrower(Draw& draw, const Shape& target);

// A shape that broadcasts with `other`, and may make the result larger than that.
Shape draw_partner(Draw& draw, const Shape& other);

}  // namespace assay
