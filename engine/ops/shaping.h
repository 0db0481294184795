#pragma once

#include "engine/op/node_builder.h"

// Shorthands for the standard layers that only move data. Their sources must be typed.
namespace assay {

OutputSlot add_zeros(NodeBuilder& builder, const TensorType& type);
// A 0 in `shape` is an extent.
OutputSlot add_reshape(NodeBuilder& builder, OutputSlot source, const Shape& shape);
NodeBuilder::Slots add_split(NodeBuilder& builder, OutputSlot source, int64_t axis, const Ints& sizes);

// These two add nothing for a single part.
NodeBuilder::Slots add_even_split(NodeBuilder& builder, OutputSlot source, int64_t axis, int64_t count);
OutputSlot add_concat(NodeBuilder& builder, const NodeBuilder::Slots& parts, int64_t axis);

}  // namespace assay
