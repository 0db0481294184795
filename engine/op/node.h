#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/op/operator.h"

namespace assay {

// One valid layer, apart from its graph: all that is needed to plan or evaluate it.
struct Node {
  Operator op;
  Operands inputs;
  // An optional output that nothing reads has no entry, and is not computed.
  std::vector<std::optional<TensorType>> outputs;
  std::string label;

  bool has_output(size_t index) const { return index < outputs.size() && outputs[index].has_value(); }
  const TensorType& output(size_t index = 0) const { return outputs.at(index).value(); }
  // True if no output has an element.
  bool is_empty() const;
  // The first such type among its inputs and outputs.
  std::optional<DType> low_bit_dtype() const;

  // Validates, and asks for every output.
  static Node of(const Operator& op, Operands inputs);
};

}  // namespace assay
