#pragma once

#include "conformance/generators/sketch.h"

namespace assay {

enum class Domain { positive, nonzero, above_one, within_one };

// Sketch::data() for a function that is not defined everywhere. In a graph, further layers bring the data there.
OutputSlot data_in(Domain domain, Sketch& s, const Shape& proposal);

}  // namespace assay
