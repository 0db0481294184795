#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/base/text.h"
#include "engine/tensor/dtype.h"

namespace assay {

// Outermost dimension first. A scalar has none.
using Shape = Ints;

// The highest rank that the engine takes; NumPy 1 has the same limit.
inline constexpr size_t max_rank = 32;

// For validated shapes, whose products cannot overflow.
int64_t element_count(std::span<const int64_t> shape);
int64_t extent_between(const Shape& shape, size_t first_axis, size_t end_axis);
Ints row_major_strides(const Shape& shape);
int64_t offset_of(const Ints& index, const Ints& strides);
constexpr int64_t ceil_div(int64_t a, int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }

// False if an extent is negative, or the product of the non-zero extents is too large to address.
bool is_addressable(const Shape& shape);

// NumPy's rule; nothing if the shapes do not meet.
std::optional<Shape> broadcast(const Shape& a, const Shape& b);
Shape with_leading_ones(Shape shape, size_t rank);
// Strides that read `shape` as if it had been broadcast to `target`.
Ints broadcast_strides(const Shape& shape, const Shape& target);

// Steps a row-major index. Returns false, with the index at zero, after the last one.
bool next_index(Ints& index, const Shape& shape);

// Calls visit(index, position) for every element, in row-major order.
template <class Visit>
void for_each_index(const Shape& shape, Visit visit) {
  Ints index(shape.size());
  const int64_t count = element_count(shape);
  for (int64_t position = 0; position < count; ++position) {
    visit(static_cast<const Ints&>(index), position);
    next_index(index, shape);
  }
}
Ints index_at(int64_t position, const Shape& shape);

struct TensorType {
  DType dtype = DType::f32;
  Shape shape;

  size_t rank() const { return shape.size(); }
  int64_t size() const { return element_count(shape); }
  size_t byte_size() const { return size() * size_of(dtype); }
  bool operator==(const TensorType&) const = default;
};
std::string printable(const TensorType& type);

}  // namespace assay
