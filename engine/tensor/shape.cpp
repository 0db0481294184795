#include "engine/tensor/shape.h"

#include <algorithm>

namespace assay {

int64_t element_count(std::span<const int64_t> shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return count;
}

int64_t extent_between(const Shape& shape, size_t first_axis, size_t end_axis) {
  return element_count(std::span(shape).subspan(first_axis, end_axis - first_axis));
}

Ints row_major_strides(const Shape& shape) {
  Ints strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

int64_t offset_of(const Ints& index, const Ints& strides) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < index.size(); ++axis) offset += index[axis] * strides[axis];
  return offset;
}

bool is_addressable(const Shape& shape) {
  constexpr int64_t most_elements = int64_t{1} << 56;  // Leaves room to count bytes.
  int64_t count = 1;
  for (const int64_t extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(count, std::max<int64_t>(extent, 1), &count)) return false;
  }
  return count <= most_elements;
}

Shape with_leading_ones(Shape shape, size_t rank) {
  if (shape.size() < rank) shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

std::optional<Shape> broadcast(const Shape& a, const Shape& b) {
  Shape result = with_leading_ones(a, b.size());
  const Shape other = with_leading_ones(b, a.size());
  for (size_t axis = 0; axis < result.size(); ++axis) {
    if (result[axis] == 1) {
      result[axis] = other[axis];
    } else if (other[axis] != 1 && other[axis] != result[axis]) {
      return std::nullopt;
    }
  }
  return result;
}

Ints broadcast_strides(const Shape& shape, const Shape& target) {
  const Shape padded = with_leading_ones(shape, target.size());
  Ints strides = row_major_strides(padded);
  for (size_t axis = 0; axis < padded.size(); ++axis) {
    if (padded[axis] == 1) strides[axis] = 0;
  }
  return strides;
}

bool next_index(Ints& index, const Shape& shape) {
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (++index[axis] < shape[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

Ints index_at(int64_t position, const Shape& shape) {
  Ints index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    index[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return index;
}

std::string printable(const TensorType& type) { return text("{}{}", type.dtype, type.shape); }

}  // namespace assay
