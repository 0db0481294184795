#include "backends/reference/exact.h"

#include "backends/reference/kernels/arithmetic.h"
#include "backends/reference/kernels/movement.h"

namespace assay::reference {
namespace {

const ArithmeticKernels<Integer>& integer_kernels() {
  static const ArithmeticKernels<Integer> kernels = list_arithmetic_kernels<Integer>();
  return kernels;
}

}  // namespace

bool is_exact(const Node& node) {
  return movement_kernels().has(node.op) || (integer_kernels().has(node.op) && !is_float(node.inputs.dtype(0)));
}

void run_exact(Call& call) {
  if (movement_kernels().has(call.node.op)) {
    movement_kernels()(call.node.op, call);
  } else {
    integer_kernels()(call.node.op, call, call);
  }
}

}  // namespace assay::reference
