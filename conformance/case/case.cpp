#include "conformance/case/case.h"

#include <set>

#include "engine/model/subgraphs.h"
#include "engine/ops/catalog.h"

namespace assay {

Strings Case::ops() const {
  std::set<std::string> types;
  for (const Model::Node& node : model->nodes) {
    types.insert(operator_key(node.domain, node.op_type));
    for (const Model::Node* inner : inner_nodes(node)) types.insert(operator_key(inner->domain, inner->op_type));
  }
  return {types.begin(), types.end()};
}

}  // namespace assay
