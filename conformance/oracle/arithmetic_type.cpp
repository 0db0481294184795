#include "conformance/oracle/arithmetic_type.h"

namespace assay {

bool is_computed_in_f64(const Node& node) {
  const Operands& inputs = node.inputs;
  bool any = false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs.has(i) || !is_float(inputs.dtype(i))) continue;
    if (inputs.dtype(i) != DType::f64) return false;
    any = true;
  }
  return any && !node.op.numerics(inputs).computes_in_f32;
}

std::optional<DType> native_16_bit_type(const Node& node, DType f32_storage) {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!node.inputs.has(i) || !dtypes::floats.contains(node.inputs.dtype(i))) continue;
    const DType stored = node.inputs.dtype(i) == DType::f32 ? f32_storage : node.inputs.dtype(i);
    return size_of(stored) == 2 ? std::optional(stored) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace assay
