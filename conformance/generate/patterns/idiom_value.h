#pragma once

#include <string>
#include <variant>
#include <vector>

#include "engine/graph/graph.h"

namespace assay {

struct IdiomNumber {
  double value = 0;
  bool is_whole = false;  // It was written without a point or an exponent.
};

using IdiomList = std::vector<IdiomNumber>;
using IdiomTensors = std::vector<OutputSlot>;  // The outputs of one layer. As an operand it stands for the first.

// What an expression in an idiom gives. A word is a name that stands for nothing else, such as f16 or reflect.
using IdiomValue = std::variant<IdiomNumber, IdiomList, std::string, IdiomTensors>;

struct IdiomArguments {
  std::vector<IdiomValue> operands;
  std::map<std::string, IdiomValue> attributes;
};

}  // namespace assay
