#pragma once

#include "engine/graph/builder.h"

// Shorthands for the standard layers that only move data. Their sources must be typed.
namespace assay {

OutputSlot add_zeros(GraphBuilder& builder, const TensorType& type);
// A 0 in `shape` is an extent.
OutputSlot add_reshape(GraphBuilder& builder, OutputSlot source, const Shape& shape);
GraphBuilder::Slots add_split(GraphBuilder& builder, OutputSlot source, int64_t axis, const Ints& sizes);

// These two add nothing for a single part.
GraphBuilder::Slots add_even_split(GraphBuilder& builder, OutputSlot source, int64_t axis, int64_t count);
OutputSlot add_concat(GraphBuilder& builder, const GraphBuilder::Slots& parts, int64_t axis);

}  // namespace assay
