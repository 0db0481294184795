#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "conformance/generators/sketch.h"

namespace assay {

// Makes valid layers of one operator.
struct Generator {
  std::string_view op;
  std::function<void(Sketch&)> sketch;
  DTypeSet dtypes;  // Of its data. Left empty, it is those of the operator's first input.
  // Its share of the default run. An operator whose variants are counted apart needs more.
  int64_t default_cases = 250;
  // Whether some of its float layer cases get infinities, NaNs, zeros and subnormals, as the variant "special".
  bool has_special_cases = false;
};
using Generators = std::vector<Generator>;

// One for each operator in the catalog and each example of a custom layer, ordered by name.
const Generators& generators();
// In any letter case. Null if there is none.
const Generator* find_generator(std::string_view op);

}  // namespace assay
