#include "conformance/audit/emulation/style.h"

#include "backends/reference/exact.h"
#include "backends/reference/expansion.h"
#include "backends/reference/reference.h"
#include "conformance/audit/emulation/number.h"
// After the number type, which its templates must see.
#include "backends/reference/kernels/arithmetic.h"

namespace assay::audit {

Style style_of(reports::Grade grade) {
  if (grade == reports::Grade::native16) return {.fuses_multiply_add = true, .is_native_16 = true};
  return {.order = Style::Order::lanes, .function_error = 8, .uses_other_formulas = true};
}

Tensors compute_at(reports::Grade grade, const Node& node, Tensors inputs) {
  if (grade == reports::Grade::standard) return reference::compute(node, std::move(inputs));
  return emulate(style_of(grade), node, std::move(inputs));
}

Tensors emulate(const Style& style, const Node& node, Tensors inputs) {
  if (node.is_empty() || reference::is_exact(node)) return reference::compute(node, std::move(inputs));
  static const auto kernels = reference::list_arithmetic_kernels<reference::Emulated>();
  if (!kernels.has(node.op)) {
    return reference::compute_expansion(
        node, inputs, [&](const Node& part, Tensors operands) { return emulate(style, part, std::move(operands)); });
  }
  reference::Call call(node, std::move(inputs));
  reference::Emulation numbers(style, call);
  kernels(node.op, call, numbers);
  return std::move(call.outputs);
}

}  // namespace assay::audit
