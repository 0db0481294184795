#include "engine/op/rule.h"

#include <algorithm>

namespace assay {

int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  require(!__builtin_add_overflow(a, b, &sum), rules::size_overflow, "{} + {} overflows", a, b);
  return sum;
}

int64_t checked_mul(int64_t a, int64_t b) {
  int64_t product = 0;
  require(!__builtin_mul_overflow(a, b, &product), rules::size_overflow, "{} * {} overflows", a, b);
  return product;
}

size_t checked_axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  require(axis >= -count && axis < count, rules::axis_range, "axis {} is outside rank {}", axis, rank);
  return axis < 0 ? axis + count : axis;
}

Ints checked_axes(const Ints& axes, size_t rank) {
  Ints result;
  for (const int64_t given : axes) {
    const auto axis = static_cast<int64_t>(checked_axis(given, rank));
    require(std::count(result.begin(), result.end(), axis) == 0, rules::axes_distinct, "axes {} name axis {} twice",
            axes, axis);
    result.push_back(axis);
  }
  return result;
}

Shape checked_broadcast(const Shape& a, const Shape& b) {
  std::optional<Shape> shape = broadcast(a, b);
  if (!shape) violate(rules::broadcast, "shapes {} and {} do not broadcast", a, b);
  return std::move(*shape);
}

void require_rank(std::string_view input, const Shape& shape, size_t least, size_t most) {
  if (shape.size() >= least && (most == max_rank || shape.size() <= most)) return;
  const std::string expected = least == most      ? text("{}", least)
                               : most == max_rank ? text("{} or more", least)
                                                  : text("{} to {}", least, most);
  violate(rules::rank, "{} has shape {}, but its rank must be {}", input, shape, expected);
}

void require_scalar(std::string_view input, const Shape& shape) {
  // ONNX asks for rank 0, but exporters write [1] as often and runtimes take it.
  require(shape.size() <= 1 && element_count(shape) == 1, rules::scalar, "{} has shape {}, but must be a scalar", input,
          shape);
}

void require_shape(std::string_view input, const Shape& shape, const Shape& expected, const Rule& rule) {
  require(shape == expected, rule, "{} has shape {}, expected {}", input, shape, expected);
}

}  // namespace assay
