#include "engine/ops/matmul.h"
#include "engine/op/opset_nodes.h"

namespace assay::ops {
namespace {

constexpr Rule inner_extents{"inner_extents", "A has as many columns as B has rows"};
constexpr Rule addend_shape{"addend_shape", "C broadcasts to the product's shape"};

constexpr DTypeSet product_dtypes = dtypes::floats | dtypes::wide_integers;

// The text transposes for any value but 0.
void read_transpose_flags(ImportedNode& node) {
  for (const char* name : {"transA", "transB"}) {
    const auto found = node.attributes.find(name);
    auto* const flag = found != node.attributes.end() ? std::get_if<int64_t>(&found->second) : nullptr;
    if (flag != nullptr && *flag != 0) *flag = 1;
  }
}

std::optional<std::string> describe_rank_of_a(const KnownLayer& layer) {
  const Shape* a = layer.shape(Gemm::a);
  if (a == nullptr || a->empty() || a->size() == 2 || !layer.has(Gemm::b)) return std::nullopt;
  return text(" with an A of rank {}", a->size());
}

void let_zero_beta_drop_c(ImportedNode& node) { node.op = Gemm{.zero_beta_drops_c = true}; }

std::optional<std::string> describe_dropped_c(const KnownLayer& layer) {
  const Gemm& gemm = *layer.op.as<Gemm>();
  if (!gemm.zero_beta_drops_c || gemm.beta != 0 || !layer.has(Gemm::c)) return std::nullopt;
  return " with a C that beta=0 drops";
}

}  // namespace

const Schema& Gemm::schema() const {
  static const Schema schema{.name = "Gemm",
                             .rule_prefix = "gemm",
                             .inputs = {{"A", product_dtypes}, {"B"}, Port{"C"}.optional()},
                             .outputs = {{"Y"}},
                             .rules = {rules::rank, inner_extents, addend_shape, rules::size_overflow},
                             .history = {{1, history::From{read_transpose_flags}},
                                         {7, history::DroppedAttribute{"broadcast"}},
                                         {29, history::From{let_zero_beta_drop_c}},
                                         {29, history::NewForm{describe_dropped_c}},
                                         {29, history::NewForm{describe_rank_of_a, rules::rank}}}};
  return schema;
}

void Gemm::fields(Fields& f) {
  f("alpha", alpha);
  f("beta", beta);
  f("transA", transpose_a);
  f("transB", transpose_b);
  list_fused_activation(f, activation);
}

Gemm::Sizes Gemm::sizes(const Operands& inputs) const {
  require_rank("A", inputs.shape(a), 1);
  require_rank("B", inputs.shape(b), 2, 2);
  const Shape left = with_leading_ones(inputs.shape(a), 2);
  const bool is_a_transposed = transpose_a && inputs.rank(a) > 1;
  const int64_t columns = left.end()[is_a_transposed ? -2 : -1];
  const int64_t rows = inputs.shape(b)[transpose_b ? 1 : 0];
  require(columns == rows, inner_extents, "A has {} columns and B has {} rows", columns, rows);
  return {.batch = {left.begin(), left.end() - 2},
          .m = left.end()[is_a_transposed ? -1 : -2],
          .k = columns,
          .n = inputs.shape(b)[transpose_b ? 0 : 1],
          .is_a_transposed = is_a_transposed};
}

TensorTypes Gemm::infer(const Operands& inputs) const {
  const Sizes size = sizes(inputs);
  Shape shape = size.batch;
  if (inputs.rank(a) > 1) shape.push_back(size.m);
  shape.push_back(size.n);
  if (inputs.has(c) && broadcast(inputs.shape(c), shape) != shape) {
    throw violation_of(addend_shape, "C has shape {}, and the product {}", inputs.shape(c), shape)
        .expecting(ExpectedOperand::shape(c, inputs.shape(c), shape));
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
  if (left.back() != right.end()[-2]) {
    Shape fitting_a = a;
    Shape fitting_b = b;
    fitting_a.back() = right.end()[-2];
    fitting_b[right.size() - 2] = left.back();
    throw violation_of(inner_extents, "shapes {} and {} cannot be multiplied", a, b)
        .expecting(ExpectedOperand::shape({}, a, fitting_a))
        .expecting(ExpectedOperand::shape({}, b, fitting_b));
  }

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

Numerics Gemm::numerics(const Operands& inputs) const {
  return {.multiplies_matrices = true, .product_terms = inputs.shape(b)[transpose_b ? 1 : 0]};
}

Numerics MatMul::numerics(const Operands& inputs) const {
  return {.multiplies_matrices = true, .product_terms = inputs.shape(0).back()};
}

}  // namespace assay::ops
