#pragma once

#include "conformance/generate/layer_builder.h"

namespace assay {

enum class Domain { positive, nonzero, above_one, within_one };

// Sketch::data() for a function that is not defined everywhere. In a graph, further layers bring the data there.
OutputSlot data_in(Domain domain, LayerBuilder& s, const Shape& proposal);

// For LayerBuilder::overflow_sizes, by how the layer's result grows with its operands.
enum class Growth { sum, product, exponential };
std::vector<double> overflow_sizes(Growth growth, DType dtype);

}  // namespace assay
