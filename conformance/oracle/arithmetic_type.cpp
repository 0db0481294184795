#include "conformance/oracle/arithmetic_type.h"

#include "engine/ops/standardization.h"

namespace assay {

bool is_computed_in_f64(const Node& node) {
  const Operands& inputs = node.inputs;
  bool any = false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs.has(i) || !is_float(inputs.dtype(i))) continue;
    if (inputs.dtype(i) != DType::f64) return false;
    any = true;
  }
  return any && !ops::stashes_in_f32(node.op);
}

}  // namespace assay
