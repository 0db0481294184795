#include "backends/reference/exact.h"

#include "backends/reference/kernels/arithmetic.h"
#include "backends/reference/kernels/movement.h"

namespace assay::reference {
namespace {

const ArithmeticKernels<Integer>& integer_kernels() {
  static const ArithmeticKernels<Integer> kernels = list_arithmetic_kernels<Integer>();
  return kernels;
}

bool involves_floats(const Node& node) {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs.has(i) && is_float(node.inputs.dtype(i))) return true;
  }
  return node.has_output(0) && is_float(node.output().dtype);
}

}  // namespace

bool is_exact(const Node& node) {
  return movement_kernels().has(node.op) || (integer_kernels().has(node.op) && !involves_floats(node));
}

void run_exact(Call& call) {
  if (movement_kernels().has(call.node.op)) {
    movement_kernels()(call.node.op, call);
  } else {
    integer_kernels()(call.node.op, call, call);
  }
}

}  // namespace assay::reference
