#pragma once

#include <string_view>

#include "engine/base/error.h"
#include "engine/tensor/shape.h"

namespace assay {

// One way for a layer to be invalid. Its full name is "<schema's rule prefix>.<id>", and never changes.
struct Rule {
  std::string_view id;
  std::string_view statement;
};

// Thrown by require(). Operator turns it into an InvalidGraph with the rule's full name and the layer's.
class RuleViolation : public Error {
 public:
  RuleViolation(const Rule& rule, const std::string& message) : Error(message), id_(rule.id) {}
  std::string_view id() const { return id_; }

 private:
  std::string_view id_;
};

template <class... Args>
[[noreturn]] void violate(const Rule& rule, Format<Args...> format, const Args&... args) {
  throw RuleViolation(rule, text<Args...>(format, args...));
}

template <class... Args>
void require(bool holds, const Rule& rule, Format<Args...> format, const Args&... args) {
  if (!holds) violate<Args...>(rule, format, args...);
}

namespace rules {
// Every operator has these.
inline constexpr Rule input_count{"input_count", "Every required input is there, and none too many"};
inline constexpr Rule output_count{"output_count", "The number of outputs is one that the operator has"};
inline constexpr Rule input_type{"input_type", "Each input has an element type that its port allows"};
inline constexpr Rule attribute{"attribute", "Attributes are known, present if required, and of the right kind"};
inline constexpr Rule size_overflow{"size_overflow", "No size overflows"};
inline constexpr Rule declared_output{"declared_output", "A declared output agrees with the inferred one"};

// Operators that use these list them in their schema.
inline constexpr Rule rank{"rank", "Each input has a rank that the operator takes"};
inline constexpr Rule axis_range{"axis_range", "Each axis lies within the rank"};
inline constexpr Rule axes_distinct{"axes_distinct", "No axis is named twice"};
inline constexpr Rule broadcast{"broadcast", "The shapes broadcast together"};
inline constexpr Rule scalar{"scalar", "An input that stands for one value holds one"};
}  // namespace rules

// Each of these checks the shared rule that its name suggests.
int64_t checked_add(int64_t a, int64_t b);
int64_t checked_mul(int64_t a, int64_t b);
// Counts a negative axis from the end.
size_t checked_axis(int64_t axis, size_t rank);
Ints checked_axes(const Ints& axes, size_t rank);
Shape checked_broadcast(const Shape& a, const Shape& b);
void require_rank(std::string_view input, const Shape& shape, size_t least, size_t most = max_rank);
void require_scalar(std::string_view input, const Shape& shape);
void require_shape(std::string_view input, const Shape& shape, const Shape& expected, const Rule& rule);

}  // namespace assay
