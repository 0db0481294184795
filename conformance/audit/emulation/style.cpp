#include "conformance/audit/emulation/style.h"

#include "backends/reference/exact.h"
#include "backends/reference/reference.h"
#include "conformance/audit/emulation/number.h"
// After the number type, which its templates must see.
#include "backends/reference/kernels/arithmetic.h"

namespace assay::audit {

Tensors emulate(const Style& style, const Node& node, Tensors inputs) {
  if (node.is_empty() || reference::is_exact(node)) return reference::compute(node, std::move(inputs));
  static const auto kernels = reference::list_arithmetic_kernels<reference::Emulated>();
  reference::Call call(node, std::move(inputs));
  reference::Emulation numbers(style, call);
  kernels(node.op, call, numbers);
  return std::move(call.outputs);
}

}  // namespace assay::audit
