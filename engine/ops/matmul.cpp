#include "engine/ops/matmul.h"

namespace assay::ops {
namespace {

constexpr Rule inner_extents{"inner_extents", "A has as many columns as B has rows"};
constexpr Rule addend_shape{"addend_shape", "C broadcasts to the product's shape"};

constexpr DTypeSet product_dtypes = dtypes::floats | dtypes::wide_integers;

void upgrade_gemm(OldNode& node) {
  if (node.opset < 7) node.attributes.erase("broadcast");
}

}  // namespace

const Schema& Gemm::schema() const {
  static const Schema schema{.name = "Gemm",
                             .rule_prefix = "gemm",
                             .inputs = {{"A", product_dtypes}, {"B"}, Port{"C"}.optional()},
                             .outputs = {{"Y"}},
                             .rules = {rules::rank, inner_extents, addend_shape, rules::size_overflow},
                             .upgrade = upgrade_gemm};
  return schema;
}

void Gemm::fields(Fields& f) {
  f("alpha", alpha);
  f("beta", beta);
  f("transA", transpose_a);
  f("transB", transpose_b);
  list_fused_activation(f, activation);
}

TensorTypes Gemm::infer(const Operands& inputs) const {
  require_rank("A", inputs.shape(a), 2, 2);
  require_rank("B", inputs.shape(b), 2, 2);
  const int64_t columns = inputs.shape(a)[transpose_a ? 0 : 1];
  const int64_t rows = inputs.shape(b)[transpose_b ? 1 : 0];
  require(columns == rows, inner_extents, "A has {} columns and B has {} rows", columns, rows);

  const Shape shape{inputs.shape(a)[transpose_a ? 1 : 0], inputs.shape(b)[transpose_b ? 0 : 1]};
  if (inputs.has(c)) {
    require(broadcast(inputs.shape(c), shape) == shape, addend_shape, "C has shape {}, and the product {}",
            inputs.shape(c), shape);
  }
  return {{inputs.dtype(a), shape}};
}

const Schema& MatMul::schema() const {
  static const Schema schema{.name = "MatMul",
                             .rule_prefix = "matmul",
                             .inputs = {{"A", product_dtypes}, {"B"}},
                             .outputs = {{"Y"}},
                             .rules = {rules::rank, rules::broadcast, inner_extents, rules::size_overflow}};
  return schema;
}

MatMul::Sizes MatMul::sizes(const Shape& a, const Shape& b) {
  require_rank("A", a, 1);
  require_rank("B", b, 1);
  const Shape left = with_leading_ones(a, 2);
  const Shape right = b.size() == 1 ? Shape{b[0], 1} : b;
  require(left.back() == right.end()[-2], inner_extents, "shapes {} and {} cannot be multiplied", a, b);

  const Shape a_batch(left.begin(), left.end() - 2);
  const Shape b_batch(right.begin(), right.end() - 2);
  const Shape batch = checked_broadcast(a_batch, b_batch);
  return {.a_batch = with_leading_ones(a_batch, batch.size()),
          .b_batch = with_leading_ones(b_batch, batch.size()),
          .batch = batch,
          .m = left.end()[-2],
          .k = left.back(),
          .n = right.back()};
}

TensorTypes MatMul::infer(const Operands& inputs) const {
  const Sizes size = sizes(inputs.shape(0), inputs.shape(1));
  Shape shape = size.batch;
  if (inputs.rank(0) > 1) shape.push_back(size.m);
  if (inputs.rank(1) > 1) shape.push_back(size.n);
  return {{inputs.dtype(0), shape}};
}

}  // namespace assay::ops
