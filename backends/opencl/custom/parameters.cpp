#include "backends/opencl/custom/parameters.h"

#include <cmath>
#include <sstream>

namespace assay::opencl {
namespace {

using custom::Number;

std::string float_code(float value) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value > 0 ? "INFINITY" : "(-INFINITY)";
  const std::string digits = text("{}", static_cast<double>(value));
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

bool compares(Number value, std::string_view condition) {
  const std::string_view relation = condition.substr(0, condition.find_first_not_of("<>!= "));
  const std::optional<Number> bound = custom::parse_number(condition.substr(relation.size()));
  if (!bound) return false;
  const double a = custom::real_of(value);
  const double b = custom::real_of(*bound);
  std::string sign(relation);
  std::erase(sign, ' ');
  if (sign == "!=") return a != b;
  if (sign == "<" || sign == ">") return sign == "<" ? a < b : a > b;
  if (sign == "<=" || sign == ">=") return sign == "<=" ? a <= b : a >= b;
  return sign.empty() && a == b;
}

}  // namespace

Strings items_of(const AttributeValue& value) {
  std::string all = printable(value);
  if (!std::holds_alternative<std::string>(value) && is_list(value)) all = all.substr(1, all.size() - 2);
  Strings items;
  std::istringstream words(all);
  for (std::string item; std::getline(words, item, ',');) items.push_back(item);
  return items;
}

bool is_list(const AttributeValue& value) {
  if (const auto* word = std::get_if<std::string>(&value)) return word->find(',') != std::string::npos;
  return std::holds_alternative<Ints>(value) || std::holds_alternative<Floats>(value) ||
         std::holds_alternative<Strings>(value);
}

std::string code_of(const AttributeValue& value) {
  if (const auto* real = std::get_if<float>(&value)) return float_code(*real);
  const auto* reals = std::get_if<Floats>(&value);
  if (reals == nullptr) return join(items_of(value), ",");
  Strings items;
  for (const float real : *reals) items.push_back(float_code(real));
  return join(items, ",");
}

std::optional<Number> numeric_parameter(const Attributes& parameters, std::string_view name) {
  const auto found = parameters.find(name);
  if (found == parameters.end()) return std::nullopt;
  if (const auto* real = std::get_if<float>(&found->second)) return *real;
  return custom::parse_number(code_of(found->second));
}

std::optional<std::string> why_not_applicable(const custom::Layer& layer, const Attributes& parameters) {
  for (const auto& [name, condition] : layer.where) {
    const std::string wanted = text("{} is for {}=\"{}\"", layer.place(layer.line), name, condition);
    const auto found = parameters.find(name);
    if (found == parameters.end()) return text("{}, and the node has no such parameter", wanted);
    const std::optional<Number> number = numeric_parameter(parameters, name);
    const std::string value = join(items_of(found->second), ",");
    if (!(number ? compares(*number, condition) : equal_ignoring_case(value, condition)))
      return text("{}, not {}", wanted, value);
  }
  for (const custom::Stage& stage : layer.stages) {
    for (const std::string* sizes : {&stage.work.global, &stage.work.local}) {
      for (const std::string& name : sizes->empty() ? Strings() : custom::Sizes(*sizes).names()) {
        if (custom::is_dimension_letter(name) || numeric_parameter(parameters, name)) continue;
        return text("{}: the work sizes need the numeric parameter {}", layer.place(stage.work.line), name);
      }
    }
  }
  return std::nullopt;
}

}  // namespace assay::opencl
