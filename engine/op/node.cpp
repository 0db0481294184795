#include "engine/op/node.h"

#include <algorithm>

namespace assay {

bool Node::is_empty() const {
  return std::all_of(outputs.begin(), outputs.end(), [](const auto& type) { return !type || type->size() == 0; });
}

std::optional<DType> Node::low_bit_dtype() const {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs.has(i) && is_low_bit(inputs.dtype(i))) return inputs.dtype(i);
  }
  for (const std::optional<TensorType>& type : outputs) {
    if (type && is_low_bit(type->dtype)) return type->dtype;
  }
  return std::nullopt;
}

Node Node::of(const Operator& op, Operands inputs) {
  const TensorTypes types = op.infer(inputs, op.name());
  return {op, std::move(inputs), {types.begin(), types.end()}, std::string(op.name())};
}

}  // namespace assay
