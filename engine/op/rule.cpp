#include "engine/op/rule.h"

#include <algorithm>

namespace assay {

RuleViolation::RuleViolation(const Rule& rule, const std::string& message, Ints numbers)
    : Error(message), rule_(rule), facts_{.numbers = std::move(numbers)} {}

RuleViolation RuleViolation::expecting(ExpectedOperand operand) && {
  facts_.expected.push_back(std::move(operand));
  return std::move(*this);
}

RuleViolation RuleViolation::expecting_either(size_t a, const Shape& a_shape, size_t b, const Shape& b_shape) && {
  facts_.expected.push_back(ExpectedOperand::shape(a, a_shape, b_shape));
  facts_.expected.push_back(ExpectedOperand::shape(b, b_shape, a_shape));
  return std::move(*this);
}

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
  if (shape) return std::move(*shape);
  throw violation_of(rules::broadcast, "shapes {} and {} do not broadcast", a, b)
      .expecting(ExpectedOperand::shape({}, a, b))
      .expecting(ExpectedOperand::shape({}, b, a));
}

void require_rank(std::string_view input, const Shape& shape, size_t least, size_t most) {
  if (shape.size() >= least && (most == max_rank || shape.size() <= most)) return;
  const std::string expected = least == most      ? text("{}", least)
                               : most == max_rank ? text("{} or more", least)
                                                  : text("{} to {}", least, most);
  throw violation_of(rules::rank, "{} has shape {}, but its rank must be {}", input, shape, expected)
      .expecting({.found = shape, .length = std::clamp(shape.size(), least, most)});
}

void require_list_of_axes(const Shape& shape) {
  require(!shape.empty(), rules::rank.open_because("ONNX does not say whether a scalar is a list of axes"),
          "axes has shape {}, but its rank must be 1", shape);
  require_rank("axes", shape, 1, 1);
}

void require_scalar(std::string_view input, const Shape& shape) {
  // ONNX asks for rank 0, but exporters write [1] as often and runtimes take it.
  require(shape.size() <= 1 && element_count(shape) == 1, rules::scalar, "{} has shape {}, but must be a scalar", input,
          shape);
}

void require_shape(std::string_view input, const Shape& shape, const Shape& expected, const Rule& rule) {
  if (shape == expected) return;
  throw violation_of(rule, "{} has shape {}, expected {}", input, shape, expected)
      .expecting(ExpectedOperand::shape({}, shape, expected));
}

void require_shape(std::string_view name, const Operands& inputs, size_t input, const Shape& expected,
                   const Rule& rule) {
  const Shape& shape = inputs.shape(input);
  if (shape == expected) return;
  throw violation_of(rule, "{} has shape {}, expected {}", name, shape, expected)
      .expecting(ExpectedOperand::shape(input, shape, expected));
}

}  // namespace assay
