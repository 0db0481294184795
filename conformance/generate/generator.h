#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "conformance/generate/layer_builder.h"

namespace assay {

// Makes valid layers of one operator.
struct Generator {
  std::string_view op;  // Its operator_key().
  std::function<void(LayerBuilder&)> add_layer;
  DTypeSet dtypes;  // Of its data. Left empty, it is those of the operator's first input, less the low-bit ones.
  // Its share of the default run. An operator whose variants are counted apart needs more.
  int64_t default_cases = 250;
  // Whether some of its float layer cases get infinities, NaNs, zeros and subnormals, as the variant "special".
  bool has_special_cases = false;
  // Whether the graph cases of other operators may hold it. Each such generator changes what a seed draws for all of
  // them, and a runtime that lacks its operator declines those graphs whole.
  bool fills_graphs = true;
};
using Generators = std::vector<Generator>;

// One for each operator in the catalog and each example of a custom layer, ordered by name.
const Generators& generators();
// Those with `fills_graphs`.
const std::vector<const Generator*>& graph_fillers();
// In any letter case. Null if there is none.
const Generator* find_generator(std::string_view op);

}  // namespace assay
