#include "conformance/generators/generator.h"

#include <algorithm>

#include "conformance/generators/ops/families.h"
#include "engine/ops/catalog.h"

namespace assay {
namespace {

Generators list_generators() {
  Generators all;
  for (const auto family : {
           custom_generators,
           elementwise_generators,
           indexing_generators,
           join_generators,
           loss_generators,
           lstm_generators,
           matmul_generators,
           normalization_generators,
           rearrange_generators,
           quantize_generators,
           reduce_generators,
           reshape_generators,
           resize_generators,
           slice_generators,
           space_batch_generators,
           standardization_generators,
           unary_generators,
           window_generators,
       }) {
    for (Generator& generator : family()) all.push_back(std::move(generator));
  }
  for (Generator& generator : all) {
    for (const Operator& op : catalog()) {
      if (op.name() == generator.op && generator.dtypes.empty()) generator.dtypes = op.schema().input(0).dtypes;
    }
  }
  std::sort(all.begin(), all.end(), [](const Generator& a, const Generator& b) { return a.op < b.op; });
  return all;
}

}  // namespace

const Generators& generators() {
  static const Generators all = list_generators();
  return all;
}

const Generator* find_generator(std::string_view op) {
  const auto found = std::find_if(generators().begin(), generators().end(),
                                  [&](const Generator& g) { return equal_ignoring_case(g.op, op); });
  return found == generators().end() ? nullptr : &*found;
}

}  // namespace assay
