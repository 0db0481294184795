#pragma once

#include "engine/op/node.h"
#include "engine/ops/elementwise.h"
#include "engine/ops/reduce.h"
#include "engine/ops/unary.h"

namespace assay::ops {

// Shorthands for writing an expansion. Each adds one or a few standard layers, or none where it has nothing to do.
class Parts {
 public:
  using Slot = OutputSlot;
  using Slots = NodeBuilder::Slots;

  explicit Parts(NodeBuilder& target) : builder(target) {}

  NodeBuilder& builder;

  const Shape& shape(Slot x) const { return builder.shape(x); }
  DType dtype(Slot x) const { return builder.type(x).dtype; }

  // A float scalar. Unless both f32 and that type hold the value, a backend may use it rounded or as it is.
  Slot number(DType dtype, double value) const;
  Slot integer(int64_t value) const;
  // The i64 numbers from 0 to count - 1, with this many axes of 1 after theirs.
  Slot iota(int64_t count, size_t later_axes = 0) const;
  Slot zeros(const TensorType& type) const;
  // Zeros for each output that the node asks for.
  Slots zeros_for(const Node& node) const;

  // In these two, either operand may be absent.
  Slot add(Slot a, Slot b) const;
  Slot both(Slot a, Slot b) const;

  Slot sub(Slot a, Slot b) const { return binary(Binary::Function::sub, a, b); }
  Slot mul(Slot a, Slot b) const { return binary(Binary::Function::mul, a, b); }
  Slot div(Slot a, Slot b) const { return binary(Binary::Function::div, a, b); }
  Slot mod(Slot a, Slot b) const { return binary(Binary::Function::mod, a, b); }
  Slot scaled(Slot x, double factor) const { return factor == 1 ? x : mul(x, number(dtype(x), factor)); }
  Slot less(Slot a, Slot b) const { return compare(Compare::Function::less, a, b); }
  Slot at_most(Slot a, Slot b) const { return compare(Compare::Function::less_or_equal, a, b); }
  Slot equal(Slot a, Slot b) const { return compare(Compare::Function::equal, a, b); }
  Slot where(Slot condition, Slot a, Slot b) const;
  Slot apply(Unary::Function function, Slot x) const { return apply(Unary{function}, x); }
  Slot apply(const Unary& op, Slot x) const;
  Slot swish(Slot x, float alpha) const;
  Slot cast(Slot x, DType to) const;
  // To f32, if it has 16 bits.
  Slot widened(Slot x) const { return size_of(dtype(x)) == 2 ? cast(x, DType::f32) : x; }
  Slot matmul(Slot a, Slot b) const;
  // The reduced axes stay, with extent 1.
  Slot reduce(Reduce::Function function, Slot x, const Ints& axes) const;

  Slot reshape(Slot x, const Shape& to) const;
  Slot transpose(Slot x, const Ints& permutation) const;
  // Swaps the last two axes.
  Slot transpose_matrices(Slot x) const;
  Slot expand(Slot x, const Shape& to) const;
  Slot slice(Slot x, size_t axis, int64_t begin, int64_t end, int64_t step = 1) const;
  // Absent parts are left out.
  Slot concat(Slots parts, size_t axis) const;
  Slot gather(Slot data, Slot indices, size_t axis = 0) const;
  // At the end of the axis, up to that extent. Without a value, with zeros.
  Slot pad_to(Slot x, size_t axis, int64_t extent, Slot value = {}) const;

 private:
  Slot binary(Binary::Function function, Slot a, Slot b) const;
  Slot compare(Compare::Function function, Slot a, Slot b) const;
};

// Checks that each element of an input lies from `low` to `high`, if the input is there and its values are known.
void require_elements_within(std::string_view name, const Operands& inputs, size_t input, int64_t low, int64_t high,
                             const Rule& rule);

}  // namespace assay::ops
