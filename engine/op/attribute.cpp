#include "engine/op/attribute.h"

namespace assay {
namespace {

struct Printer {
  std::string operator()(const Tensor& tensor) const { return printable(tensor.type()); }
  std::string operator()(const Subgraph& subgraph) const { return printable(subgraph); }
  std::string operator()(const Strings& strings) const { return text("[{}]", join(strings, ",")); }
  std::string operator()(const Floats& floats) const {
    Strings strings;
    for (const float value : floats) strings.push_back(text("{}", value));
    return (*this)(strings);
  }
  std::string operator()(const auto& value) const { return text("{}", value); }
};

}  // namespace

std::string printable(const AttributeValue& value) { return std::visit(Printer{}, value); }

std::string printable(const Attributes& attributes) {
  Strings pairs;
  for (const auto& [name, value] : attributes) pairs.push_back(text("{}={}", name, value));
  return join(pairs);
}

}  // namespace assay
