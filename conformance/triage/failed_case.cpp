#include "conformance/triage/failed_case.h"

#include <algorithm>

#include "engine/ops/custom.h"

namespace assay {

bool has_custom_layer(const ExpectedCase& expected_case) {
  if (const Graph* graph = expected_case.graph()) {
    return std::ranges::any_of(graph->layers(), [&](LayerId id) { return graph->layer(id).op.is<ops::Custom>(); });
  }
  return std::ranges::count(expected_case.source().model->nodes, custom_domain, &Model::Node::domain) > 0;
}

bool can_shrink(const ExpectedCase& expected_case) {
  return expected_case.graph() != nullptr && !has_custom_layer(expected_case);
}

}  // namespace assay
