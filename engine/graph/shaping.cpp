#include "engine/graph/shaping.h"

#include "engine/ops/join.h"
#include "engine/ops/reshape.h"

namespace assay {

OutputSlot add_zeros(GraphBuilder& builder, const TensorType& type) { return builder.constant(Tensor(type)); }

OutputSlot add_reshape(GraphBuilder& builder, OutputSlot source, const Shape& shape) {
  return builder.add(ops::Reshape{.allow_zero = element_count(shape) == 0}, {source, builder.list(shape)});
}

GraphBuilder::Slots add_split(GraphBuilder& builder, OutputSlot source, int64_t axis, const Ints& sizes) {
  return builder.add_multi(ops::Split{.axis = axis}, {source, builder.list(sizes)}, sizes.size());
}

GraphBuilder::Slots add_even_split(GraphBuilder& builder, OutputSlot source, int64_t axis, int64_t count) {
  if (count == 1) return {source};
  return add_split(builder, source, axis, Ints(count, builder.shape(source)[axis] / count));
}

OutputSlot add_concat(GraphBuilder& builder, const GraphBuilder::Slots& parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : builder.add(ops::Concat{axis}, parts);
}

}  // namespace assay
