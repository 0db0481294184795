#pragma once

#include <array>

#include "engine/tensor/permutation.h"

namespace assay::onednn {

// A loop sets its counters anew for each pass through its body.
enum class Counter { first, second, third };
using Counters = std::array<int64_t, 3>;

// Some elements of one of a Program's storages. Element `index` lies at
// offset + dot(index, strides) + dot(the loop's counters, advance). No stride is negative.
struct View {
  size_t storage = 0;
  DType dtype = DType::f32;
  Shape shape;
  Ints strides;
  int64_t offset = 0;
  Counters advance{};

  static View whole(size_t storage, const TensorType& type);

  size_t rank() const { return shape.size(); }
  int64_t size() const { return element_count(shape); }
  bool empty() const { return size() == 0; }
  bool is_dense() const;

  // Of a dense view.
  View reshaped(const Shape& new_shape) const;
  View flat() const { return reshaped({size()}); }
  // Turns one axis into several, outermost first.
  View split(size_t axis, const Shape& extents) const;
  View transposed(const Permutation& p) const;
  View as_channels_first(Layout layout) const;
  // Of a dense image with any number of spatial axes: [batch, channels, pixels, 1].
  View as_pixel_column(Layout layout) const;
  View broadcast_to(const Shape& target) const;
  // The dense tensor that a broadcast view repeats.
  View without_repeats() const;
  View range(size_t axis, int64_t first, int64_t count, int64_t step = 1) const;
  // These two drop the axis.
  View at(size_t axis, int64_t index) const;
  View at(size_t axis, Counter counter) const;
};

// Gives views of one shape the lowest rank, at least 1, at which they all still visit their elements in the same order.
void merge_axes(std::initializer_list<View*> views);

}  // namespace assay::onednn
