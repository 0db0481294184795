#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "engine/tensor/tensor.h"

namespace assay {

using Floats = std::vector<float>;
using Strings = std::vector<std::string>;

// Attributes as files hold them. Operators keep theirs in typed fields; see Fields.
using AttributeValue = std::variant<int64_t, float, std::string, Ints, Floats, Strings, Tensor>;
using Attributes = std::map<std::string, AttributeValue, std::less<>>;

std::string printable(const AttributeValue& value);
// "axis=1, keepdims=0"
std::string printable(const Attributes& attributes);

}  // namespace assay
