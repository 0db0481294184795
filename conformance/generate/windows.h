#pragma once

#include "conformance/generate/layer_builder.h"
#include "engine/ops/conv.h"

namespace assay {

// With `reads_input`, no window lies wholly in the padding.
ops::Window draw_window(LayerBuilder& layer_builder, const Shape& image, bool reads_input);
// Only the batch and the channels may be empty.
Shape draw_image(LayerBuilder& layer_builder, int64_t most_elements);

struct ConvSizes {
  Shape image;
  int64_t features;
  bool is_grouped;
};
ConvSizes draw_conv_sizes(LayerBuilder& layer_builder);
// Sets the attributes, and returns the shape of the weights.
Shape draw_filter(LayerBuilder& layer_builder, const ConvSizes& sizes, ops::Conv& op);

}  // namespace assay
