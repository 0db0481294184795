#include "backends/opencl/custom/config/sizes.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace assay::custom {
namespace {

constexpr int deepest_nesting = 64;

using Function = float (*)(float);

Function function_named(std::string_view name) {
  if (name == "floor") return floorf;
  if (name == "ceil") return ceilf;
  if (name == "round") return roundf;
  if (name == "abs") return fabsf;
  return name == "sqrt" ? sqrtf : nullptr;
}

bool is_part_of_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         std::string_view("_.[]").find(letter) != std::string::npos;
}

float float_of(Number number) { return static_cast<float>(real_of(number)); }

int64_t on_integers(char operation, int64_t a, int64_t b) {
  int64_t result = 0;
  bool overflows = false;
  switch (operation) {
    case '+': overflows = __builtin_add_overflow(a, b, &result); break;
    case '-': overflows = __builtin_sub_overflow(a, b, &result); break;
    case '*': overflows = __builtin_mul_overflow(a, b, &result); break;
    default:
      overflows = a == INT64_MIN && b == -1;
      if (!overflows) result = operation == '/' ? a / b : a % b;
  }
  if (overflows) throw SizeError("it overflows");
  return result;
}

Number combine(char operation, Number a, Number b) {
  if ((operation == '/' || operation == '%') && real_of(b) == 0) throw SizeError("it divides by zero");
  if (std::holds_alternative<int64_t>(a) && std::holds_alternative<int64_t>(b)) {
    return on_integers(operation, std::get<int64_t>(a), std::get<int64_t>(b));
  }
  switch (operation) {
    case '+': return float_of(a) + float_of(b);
    case '-': return float_of(a) - float_of(b);
    case '*': return float_of(a) * float_of(b);
    case '/': return float_of(a) / float_of(b);
    default: throw SizeError("it takes % of a float");
  }
}

int64_t as_size(Number number) {
  const double value = real_of(number);
  if (std::isnan(value)) throw SizeError("it is not a number");
  if (value < 1) throw SizeError(text("it comes to {}, which is below 1", value));
  if (value > INT32_MAX) throw SizeError("it overflows");
  return static_cast<int64_t>(value);
}

template <class T>
std::optional<Number> parse_as(std::string_view word) {
  T value{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error != std::errc{} || end != word.end()) return std::nullopt;
  return value;
}

}  // namespace

std::optional<Number> parse_number(std::string_view word) {
  word.remove_prefix(std::min(word.find_first_not_of(' '), word.size()));
  word = word.substr(0, word.find_last_not_of(' ') + 1);
  if (word.find_first_of("0123456789") == std::string::npos) return std::nullopt;
  return word.find_first_of(".eE") == std::string::npos ? parse_as<int64_t>(word) : parse_as<float>(word);
}

double real_of(Number number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

class Sizes::Parser {
 public:
  Parser(std::string_view expressions, std::vector<Step>& steps) : text_(expressions), steps_(steps) {
    std::erase_if(text_, [](unsigned char letter) { return std::isspace(letter) != 0; });
  }

  // Returns how many expressions there are.
  size_t run() {
    size_t count = 0;
    do {
      sum(0);
      ++count;
    } while (take(",") != 0);
    if (at_ < text_.size()) expected("an operator");
    return count;
  }

 private:
  [[noreturn]] void expected(std::string_view what) const {
    throw SizeError(at_ < text_.size() ? text("expected {} at \"{}\"", what, text_.substr(at_, 20))
                                       : text("expected {} at its end", what));
  }

  // Zero if the next character is none of them.
  char take(std::string_view choices) {
    return at_ < text_.size() && choices.find(text_[at_]) != std::string::npos ? text_[at_++] : '\0';
  }

  void sum(int depth) {
    if (depth > deepest_nesting) throw SizeError(text("it nests deeper than {}", deepest_nesting));
    product(depth);
    while (const char operation = take("+-")) {
      product(depth);
      steps_.push_back({Step::Kind::operation, {operation}});
    }
  }

  void product(int depth) {
    atom(depth);
    while (const char operation = take("*/%")) {
      atom(depth);
      steps_.push_back({Step::Kind::operation, {operation}});
    }
  }

  void atom(int depth) {
    const size_t start = at_;
    while (at_ < text_.size() && is_part_of_word(text_[at_])) ++at_;
    const std::string word = text_.substr(start, at_ - start);
    if (take("(") != 0) {
      if (!word.empty() && function_named(word) == nullptr) throw SizeError(text("there is no function {}", word));
      sum(depth + 1);
      if (take(")") == 0) expected("\")\"");
      if (!word.empty()) steps_.push_back({Step::Kind::function, word});
    } else if (word.empty()) {
      expected("a number, a name or \"(\"");
    } else if (word.find_first_of("0123456789.") != 0) {
      steps_.push_back({Step::Kind::name, word});
    } else if (const std::optional<Number> number = parse_number(word)) {
      steps_.push_back({Step::Kind::number, word, *number});
    } else {
      throw SizeError(text("{} is not a number, or too large", word));
    }
  }

  std::string text_;
  size_t at_ = 0;
  std::vector<Step>& steps_;
};

Sizes::Sizes(std::string_view expressions) : count_(Parser(expressions, steps_).run()) {}

Strings Sizes::names() const {
  Strings names;
  for (const Step& step : steps_) {
    if (step.kind == Step::Kind::name) names.push_back(step.word);
  }
  return names;
}

bool Sizes::uses_floats() const {
  return std::any_of(steps_.begin(), steps_.end(), [](const Step& step) {
    return step.kind == Step::Kind::function || std::holds_alternative<float>(step.number);
  });
}

Ints Sizes::evaluate(const Lookup& lookup) const {
  std::vector<Number> stack;
  for (const Step& step : steps_) {
    if (step.kind == Step::Kind::operation) {
      const Number right = stack.back();
      stack.pop_back();
      stack.back() = combine(step.word[0], stack.back(), right);
    } else if (step.kind == Step::Kind::function) {
      stack.back() = function_named(step.word)(float_of(stack.back()));
    } else if (const std::optional<Number> value = step.kind == Step::Kind::name ? lookup(step.word) : step.number) {
      stack.push_back(*value);
    } else {
      throw SizeError(text("{} is neither a dimension nor a numeric parameter", step.word));
    }
  }
  Ints sizes;
  for (const Number number : stack) sizes.push_back(as_size(number));
  return sizes;
}

bool is_dimension_letter(std::string_view name) { return name.size() == 1 && name.find_first_of("BFYXbfyx") == 0; }

std::optional<size_t> input_extent_named(std::string_view name) {
  for (size_t axis = 0; axis < 4; ++axis) {
    if (name == text("INPUT0_DIMS[{}]", axis)) return axis;
  }
  return std::nullopt;
}

}  // namespace assay::custom
