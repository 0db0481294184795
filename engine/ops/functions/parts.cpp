#include "engine/ops/functions/parts.h"

#include <cmath>

#include "engine/ops/from_shape.h"
#include "engine/ops/indexing.h"
#include "engine/ops/matmul.h"
#include "engine/ops/pad.h"
#include "engine/ops/rearrange.h"
#include "engine/ops/shaping.h"
#include "engine/ops/slice.h"
#include "engine/ops/swish.h"
#include "engine/ops/transpose.h"

namespace assay::ops {

// The oracle counts a cast as a rounding, which a backend may make or not.
OutputSlot Parts::number(DType dtype, double value) const {
  const auto holds = [&](DType type) { return Tensor::of_reals({type, {}}, {value}).real(0) == value; };
  if (!holds(DType::f32)) return cast(cast(builder.scalar(DType::f64, value), DType::f32), dtype);
  return holds(dtype) ? builder.scalar(dtype, value) : cast(builder.scalar(DType::f32, value), dtype);
}

OutputSlot Parts::integer(int64_t value) const {
  return builder.constant(Tensor::of_integers({DType::i64, {}}, {value}));
}

OutputSlot Parts::iota(int64_t count, size_t later_axes) const {
  Shape column(1 + later_axes, 1);
  column[0] = count;
  return reshape(builder.add(Range{}, {integer(0), integer(count), integer(1)}), column);
}

OutputSlot Parts::zeros(const TensorType& type) const { return add_zeros(builder, type); }

Parts::Slots Parts::zeros_for(const Node& node) const {
  Slots outputs(node.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (node.has_output(i)) outputs[i] = zeros(node.output(i));
  }
  return outputs;
}

OutputSlot Parts::binary(Binary::Function function, Slot a, Slot b) const {
  return builder.add(Binary{function}, {a, b});
}

OutputSlot Parts::compare(Compare::Function function, Slot a, Slot b) const {
  return builder.add(Compare{function}, {a, b});
}

OutputSlot Parts::add(Slot a, Slot b) const { return a && b ? binary(Binary::Function::add, a, b) : a ? a : b; }

OutputSlot Parts::both(Slot a, Slot b) const {
  return a && b ? binary(Binary::Function::logical_and, a, b) : a ? a : b;
}

OutputSlot Parts::where(Slot condition, Slot a, Slot b) const { return builder.add(Where{}, {condition, a, b}); }
OutputSlot Parts::apply(const Unary& op, Slot x) const { return builder.add(op, {x}); }
OutputSlot Parts::swish(Slot x, float alpha) const { return builder.add(Swish{alpha}, {x}); }
OutputSlot Parts::cast(Slot x, DType to) const { return dtype(x) == to ? x : builder.add(Cast{.to = to}, {x}); }
OutputSlot Parts::matmul(Slot a, Slot b) const { return builder.add(MatMul{}, {a, b}); }

OutputSlot Parts::reduce(Reduce::Function function, Slot x, const Ints& axes) const {
  return builder.add(Reduce{function}, {x, builder.list(axes)});
}

OutputSlot Parts::reshape(Slot x, const Shape& to) const { return shape(x) == to ? x : add_reshape(builder, x, to); }

OutputSlot Parts::transpose(Slot x, const Ints& permutation) const {
  return is_identity(permutation) ? x : builder.add(Transpose{permutation}, {x});
}

OutputSlot Parts::transpose_matrices(Slot x) const {
  Permutation order = identity_permutation(shape(x).size());
  std::swap(order.end()[-1], order.end()[-2]);
  return transpose(x, order);
}

OutputSlot Parts::expand(Slot x, const Shape& to) const {
  return shape(x) == to ? x : builder.add(Expand{}, {x, builder.list(to)});
}

OutputSlot Parts::slice(Slot x, size_t axis, int64_t begin, int64_t end, int64_t step) const {
  if (begin == 0 && end == shape(x)[axis] && step == 1) return x;
  return builder.add(Slice{}, {x, builder.list({begin}), builder.list({end}),
                               builder.list({static_cast<int64_t>(axis)}), builder.list({step})});
}

OutputSlot Parts::concat(Slots parts, size_t axis) const {
  std::erase(parts, Slot{});
  return add_concat(builder, parts, static_cast<int64_t>(axis));
}

OutputSlot Parts::gather(Slot data, Slot indices, size_t axis) const {
  return builder.add(Gather{.axis = static_cast<int64_t>(axis)}, {data, indices});
}

OutputSlot Parts::pad_to(Slot x, size_t axis, int64_t extent, Slot value) const {
  const Shape& given = shape(x);
  if (given[axis] == extent) return x;
  Ints pads(2 * given.size());
  pads[given.size() + axis] = extent - given[axis];
  return builder.add(Pad{}, {x, builder.list(pads), value});
}

void require_elements_within(std::string_view name, const Operands& inputs, size_t input, int64_t low, int64_t high,
                             const Rule& rule) {
  if (!inputs.is_constant(input)) return;
  const Tensor& values = inputs.value(input);
  for (int64_t i = 0; i < values.size(); ++i) {
    const int64_t value = values.integer(i);
    require(value >= low && value <= high, rule, "{} holds {}, outside {} to {}", name, value, low, high);
  }
}

}  // namespace assay::ops
