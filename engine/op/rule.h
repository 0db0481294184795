#pragma once

#include <string_view>

#include <optional>
#include <vector>
#include "engine/base/error.h"
#include "engine/op/operands.h"

namespace assay {

// Why ONNX does not impose a rule of Assay's, so that another runtime may run a layer that breaks it.
struct OpenRule {
  enum class Kind {
    unspecified,  // ONNX is silent, or calls the result undefined. A model that breaks the rule is no bad input.
    unchecked,    // The model contradicts itself, but a runtime need not notice.
    limit,        // The rule is a limit of Assay's.
  };
  std::string_view reason;
  Kind kind = Kind::unspecified;
};

// One way for a layer to be invalid. Its full name is "<schema's rule prefix>.<id>", and never changes.
struct Rule {
  std::string_view id;
  std::string_view statement;
  std::optional<OpenRule> open;

  // The same rule as an open one. Listed so in a schema, it is open for that operator. Given so to require(), it is
  // open for that violation alone.
  constexpr Rule open_because(std::string_view reason) const { return {id, statement, OpenRule{reason}}; }
  constexpr Rule open_if(bool is_open, std::string_view reason) const { return is_open ? open_because(reason) : *this; }
};

// A change to one input or attribute of an invalid layer that would satisfy the rule which it broke.
struct ExpectedOperand {
  // Which input or attribute. Neither is set where a rule on several inputs cannot tell; go by `found` then.
  std::optional<size_t> input;
  std::string_view attribute;
  // Of an input: its shape, and the shape that would do. The ranks may differ.
  // Of an attribute: its entries, and the entries that would do.
  Ints found;
  std::optional<Ints> fitting;
  std::optional<size_t> length;  // The rank that the input needs, or how many entries the attribute needs.
  DTypeSet dtypes;               // If not empty, the element types that the input may have.
  std::string tensor;            // The input's name in the model. Set by inference on a graph.

  static ExpectedOperand shape(std::optional<size_t> input, Shape found, Shape expected) {
    return {.input = input, .found = std::move(found), .fitting = std::move(expected)};
  }
  bool operator==(const ExpectedOperand&) const = default;
};

// What a violation says as data, for code that repairs a model. Its message is only for people.
struct ViolationFacts {
  // Alternatives, of which any one will do: shapes that do not broadcast give one for each side. Empty where the rule
  // leaves many ways open, such as "group divides the channels".
  std::vector<ExpectedOperand> expected;
  // Every integer that the violation mentions, in order. If an edit leaves the rule and all of these facts as they
  // were, it had no bearing on the violation.
  Ints numbers;
  // Which node: the name of its first named output, which no other node has. Set by inference on a graph.
  std::string node_output;

  bool operator==(const ViolationFacts&) const = default;
};

// Thrown by require(). Operator turns it into an InvalidLayer with the rule's full name and the layer's.
class RuleViolation : public Error {
 public:
  RuleViolation(const Rule& rule, const std::string& message, Ints numbers = {});
  std::string_view id() const { return rule_.id; }
  const Rule& rule() const { return rule_; }
  const ViolationFacts& facts() const { return facts_; }

  RuleViolation expecting(ExpectedOperand operand) &&;
  // For two shapes that must agree, where either could give way.
  RuleViolation expecting_either(size_t a, const Shape& a_shape, size_t b, const Shape& b_shape) &&;

 private:
  Rule rule_;
  ViolationFacts facts_;
};

// An InvalidGraph in which one layer breaks a rule of its operator. The rules of the graph as a whole, such as
// "graph.cycle", throw a plain InvalidGraph.
class InvalidLayer : public InvalidGraph {
 public:
  InvalidLayer(std::string rule, const std::string& message, ViolationFacts known, std::optional<OpenRule> open_rule)
      : InvalidGraph(std::move(rule), message), facts(std::move(known)), open(open_rule) {}

  ViolationFacts facts;
  std::optional<OpenRule> open;  // Set if ONNX does not impose what the layer breaks.
};

template <class T>
void collect_numbers(Ints& numbers, const T& argument) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    numbers.push_back(static_cast<int64_t>(argument));
  } else if constexpr (std::is_same_v<T, Ints>) {
    for (const int64_t number : argument) numbers.push_back(number);
  }
}

// To be thrown, as in `throw violation_of(...).expecting(...)`.
template <class... Args>
RuleViolation violation_of(const Rule& rule, Format<Args...> format, const Args&... args) {
  Ints numbers;
  (collect_numbers(numbers, args), ...);
  return {rule, text<Args...>(format, args...), std::move(numbers)};
}

template <class... Args>
[[noreturn]] void violate(const Rule& rule, Format<Args...> format, const Args&... args) {
  throw violation_of<Args...>(rule, format, args...);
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
inline constexpr Rule size_overflow{
    "size_overflow", "No size overflows",
    OpenRule{"ONNX limits neither the rank nor the extents of an empty tensor", OpenRule::Kind::limit}};
inline constexpr Rule declared_output{
    "declared_output", "A declared output agrees with the inferred one",
    OpenRule{"ONNX does not ask a runtime to check what a model declares of its outputs", OpenRule::Kind::unchecked}};

// Operators that use these list them in their schema.
inline constexpr Rule rank{"rank", "Each input has a rank that the operator takes"};
inline constexpr Rule axis_range{"axis_range", "Each axis lies within the rank"};
inline constexpr Rule axes_distinct{"axes_distinct", "No axis is named twice"};
inline constexpr Rule broadcast{"broadcast", "The shapes broadcast together"};
inline constexpr Rule scalar{"scalar", "An input that stands for one value holds one"};
// What a schema lists in place of axes_distinct where ONNX says so.
inline constexpr Rule repeated_axis_undefined = axes_distinct.open_because("ONNX calls a repeated axis undefined");
}  // namespace rules

// Each of these checks the shared rule that its name suggests.
int64_t checked_add(int64_t a, int64_t b);
int64_t checked_mul(int64_t a, int64_t b);
// Counts a negative axis from the end.
size_t checked_axis(int64_t axis, size_t rank);
Ints checked_axes(const Ints& axes, size_t rank);
Shape checked_broadcast(const Shape& a, const Shape& b);
void require_rank(std::string_view input, const Shape& shape, size_t least, size_t most = max_rank);
// For a list of axes, where ONNX does not say whether a scalar will do.
void require_list_of_axes(const Shape& shape);
void require_scalar(std::string_view input, const Shape& shape);
void require_shape(std::string_view input, const Shape& shape, const Shape& expected, const Rule& rule);
// The same for an input of the layer, which the violation then names.
void require_shape(std::string_view name, const Operands& inputs, size_t input, const Shape& expected,
                   const Rule& rule);

}  // namespace assay
