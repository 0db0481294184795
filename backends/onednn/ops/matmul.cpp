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

// All the rows of Gemm's A as one matrix.
View gemm_rows(Program& program, const ops::Gemm::Sizes& size) {
  const View stored = program.real_input(ops::Gemm::a);
  const int64_t matrices = element_count(size.batch);
  if (!size.is_a_transposed || stored.empty()) return stored.reshaped({matrices * size.m, size.k});
  if (matrices == 1) return stored.reshaped({size.k, size.m}).transposed({1, 0});
  const View rows = program.temporary({matrices, size.m, size.k});
  copy(program, stored.reshaped({matrices, size.k, size.m}).transposed({0, 2, 1}), rows);
  return rows.reshaped({matrices * size.m, size.k});
}

void plan_gemm(const ops::Gemm& op, const Node& node, Program& program) {
  using ops::Gemm;
  const Gemm::Sizes size = op.sizes(node.inputs);
  const View a = gemm_rows(program, size);
  const View b = program.real_input(Gemm::b);
  Product product{.a = a,
                  .b = op.transpose_b ? b.transposed({1, 0}) : b,
                  .packs_b = node.inputs.is_constant(Gemm::b),
                  .epilogue = {.factor = op.alpha, .activation = op.activation}};
  const View y = program.real_output();

  if (node.inputs.has(Gemm::c) && op.beta != 0) {
    const View addend = scaled(program, program.real_input(Gemm::c), op.beta);
    if (op.alpha == 1 && with_leading_ones(addend.shape, y.rank()) == with_leading_ones({size.n}, y.rank())) {
      product.bias = addend.flat();
    } else {
      copy(program, addend, y);
      product.epilogue.accumulates = true;
    }
  }
  multiply(program, product, y.reshaped({a.shape[0], size.n}));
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
