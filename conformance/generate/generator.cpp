#include "conformance/generate/generator.h"

#include <algorithm>

#include "conformance/generate/ops/families.h"
#include "conformance/generate/ops/functions/list.h"
#include "conformance/generate/ops/microsoft/list.h"
#include "engine/ops/catalog.h"

namespace assay {
namespace {

Generators list_generators() {
  Generators all;
  for (const auto family : {
           control_flow_generators,
           custom_generators,
           elementwise_generators,
           fold_generators,
           indexing_generators,
           join_generators,
           linear_algebra_generators,
           loss_generators,
           lstm_generators,
           matmul_generators,
           batch_normalization_generators,
           rearrange_generators,
           quantize_generators,
           random_draw_generators,
           reduce_generators,
           reshape_generators,
           resize_generators,
           sampling_generators,
           signal_generators,
           slice_generators,
           space_batch_generators,
           normalization_generators,
           unary_generators,
           window_generators,
           selection_generators,
           function_generators,
           microsoft_generators,
       }) {
    for (Generator& generator : family()) all.push_back(std::move(generator));
  }
  for (Generator& generator : all) {
    const Operator* op = find_operator_by_key(generator.op);
    if (op != nullptr && generator.dtypes.empty()) generator.dtypes = op->schema().input(0).dtypes & dtypes::all;
  }
  std::sort(all.begin(), all.end(), [](const Generator& a, const Generator& b) { return a.op < b.op; });
  return all;
}

}  // namespace

const Generators& generators() {
  static const Generators all = list_generators();
  return all;
}

const std::vector<const Generator*>& graph_fillers() {
  static const std::vector<const Generator*> fillers = [] {
    std::vector<const Generator*> all;
    for (const Generator& generator : generators()) {
      if (generator.fills_graphs) all.push_back(&generator);
    }
    return all;
  }();
  return fillers;
}

const Generator* find_generator(std::string_view op) {
  const auto found = std::find_if(generators().begin(), generators().end(),
                                  [&](const Generator& g) { return equal_ignoring_case(g.op, op); });
  return found == generators().end() ? nullptr : &*found;
}

}  // namespace assay
