#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <variant>

#include "engine/base/error.h"
#include "engine/op/attribute.h"

namespace assay::custom {

using Number = std::variant<int64_t, float>;
// None unless all of the text, blanks around it aside, is one number.
std::optional<Number> parse_number(std::string_view word);
double real_of(Number number);

// The message is the cause alone. Whoever catches it knows the place.
class SizeError : public Error {
 public:
  using Error::Error;
};

// Comma-separated size expressions, such as "((Y+7)/8)*8, F". Construction and evaluation throw SizeError.
class Sizes {
 public:
  using Lookup = std::function<std::optional<Number>(const std::string& name)>;

  explicit Sizes(std::string_view expressions);

  size_t count() const { return count_; }
  Strings names() const;
  bool uses_floats() const;
  // Each lies between 1 and INT32_MAX.
  Ints evaluate(const Lookup& lookup) const;

 private:
  class Parser;
  struct Step {
    enum class Kind { number, name, function, operation };
    Kind kind;
    std::string word;
    Number number;
  };

  std::vector<Step> steps_;  // In postfix order, one expression after the other.
  size_t count_ = 0;
};

bool is_dimension_letter(std::string_view name);
// k for "INPUT0_DIMS[k]".
std::optional<size_t> input_extent_named(std::string_view name);

}  // namespace assay::custom
