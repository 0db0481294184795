#include "engine/op/node.h"

#include <algorithm>

namespace assay {

bool Node::is_empty() const {
  return std::all_of(outputs.begin(), outputs.end(), [](const auto& type) { return !type || type->size() == 0; });
}

Node Node::of(const Operator& op, Operands inputs) {
  const TensorTypes types = op.infer(inputs, op.name());
  return {op, std::move(inputs), {types.begin(), types.end()}, std::string(op.name())};
}

}  // namespace assay
