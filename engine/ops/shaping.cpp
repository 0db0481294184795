#include "engine/ops/shaping.h"

#include "engine/ops/join.h"
#include "engine/ops/reshape.h"

namespace assay {

OutputSlot add_zeros(NodeBuilder& builder, const TensorType& type) { return builder.constant(Tensor(type)); }

OutputSlot add_reshape(NodeBuilder& builder, OutputSlot source, const Shape& shape) {
  return builder.add(ops::Reshape{.allow_zero = element_count(shape) == 0}, {source, builder.list(shape)});
}

NodeBuilder::Slots add_split(NodeBuilder& builder, OutputSlot source, int64_t axis, const Ints& sizes) {
  return builder.add_multi(ops::Split{.axis = axis}, {source, builder.list(sizes)}, sizes.size());
}

NodeBuilder::Slots add_even_split(NodeBuilder& builder, OutputSlot source, int64_t axis, int64_t count) {
  if (count == 1) return {source};
  return add_split(builder, source, axis, Ints(count, builder.shape(source)[axis] / count));
}

OutputSlot add_concat(NodeBuilder& builder, const NodeBuilder::Slots& parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : builder.add(ops::Concat{axis}, parts);
}

}  // namespace assay
