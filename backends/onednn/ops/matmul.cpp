#include "engine/ops/matmul.h"

#include "backends/onednn/ops/planners.h"
#include "backends/onednn/primitives/copy.h"
#include "backends/onednn/primitives/product.h"

namespace assay::onednn {
namespace {

View scaled(Program& program, const View& view, float factor) {
  if (factor == 1) return view;
  View result = program.temporary(view.shape);
  eltwise(program, Eltwise::linear(factor), view, result);
  return result;
}

void plan_gemm(const ops::Gemm& op, const Node& node, Program& program) {
  using ops::Gemm;
  const auto matrix = [&](size_t port, bool is_transposed) {
    const View stored = program.real_input(port);
    return is_transposed ? stored.transposed({1, 0}) : stored;
  };
  Product product{.a = matrix(Gemm::a, op.transpose_a),
                  .b = matrix(Gemm::b, op.transpose_b),
                  .packs_b = node.inputs.is_constant(Gemm::b),
                  .epilogue = {.factor = op.alpha, .activation = op.activation}};
  const View y = program.real_output();

  if (node.inputs.has(Gemm::c) && op.beta != 0) {
    const View addend = scaled(program, program.real_input(Gemm::c), op.beta);
    if (op.alpha == 1 && with_leading_ones(addend.shape, 2) == Shape{1, y.shape[1]}) {
      product.bias = addend.flat();
    } else {
      copy(program, addend, y);
      product.epilogue.accumulates = true;
    }
  }
  multiply(program, product, y);
}

void plan_matmul(const ops::MatMul&, const Node& node, Program& program) {
  const View a = program.real_input(0);
  const View b = program.real_input(1);
  multiply_batches(program, a, b, node.inputs.is_constant(1), program.real_output());
}

}  // namespace

void add_matmul(Planners& planners) {
  planners.add(plan_gemm);
  planners.add(plan_matmul);
}

}  // namespace assay::onednn
