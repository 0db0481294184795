#include "engine/ops/matmul.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "conformance/generate/broadcasting.h"
#include "conformance/generate/domains.h"
#include "conformance/generate/ops/families.h"
#include "conformance/generate/products.h"

namespace assay {
namespace {

constexpr int64_t most_products = 300'000;

// M, K and N, after `batch_rank` batch extents.
Ints draw_sizes(LayerBuilder& s, size_t batch_rank) {
  Ints sizes = s.extents(batch_rank + 3, most_products);
  // Keep the outputs few: long sums are what is worth the oracle's time.
  if (element_count(sizes) / std::max<int64_t>(1, sizes[batch_rank + 1]) > 16384 && s.size != SizeClass::huge) {
    std::swap(*std::max_element(sizes.begin(), sizes.end()), sizes[batch_rank + 1]);
  }
  if (s.size == SizeClass::tiny && s.draw.percent(20))
    sizes[batch_rank] = sizes[batch_rank + 2] = sizes[batch_rank + 1];
  return sizes;
}

float draw_factor(LayerBuilder& s, float rare) {
  if (s.draw.percent(50)) return 1;
  if (!is_float(s.dtype)) return s.draw.one_of({2.0F, 3.0F});
  return s.draw.one_of({0.5F, 2.0F, -1.0F, 0.3F, -1.7F, rare});
}

void gemm(LayerBuilder& s) {
  ops::Gemm op{.alpha = draw_factor(s, s.is_in_graph() ? 1 : 0),
               .beta = draw_factor(s, 0),
               .transpose_a = s.draw.percent(35),
               .transpose_b = s.draw.percent(45)};
  const size_t rank = s.takes_newest_form(15) ? s.draw.one_of<size_t>({1, 3, 3, 4}) : 2;
  const bool is_a_transposed = op.transpose_a && rank > 1;
  const ProductValues values(s);
  const Ints sizes = draw_sizes(s, std::max<size_t>(rank, 2) - 2);
  Shape proposal(sizes.end() - 1 - static_cast<int64_t>(rank), sizes.end() - 1);
  if (is_a_transposed) std::swap(proposal[rank - 1], proposal[rank - 2]);
  const OutputSlot a = s.data(proposal, values.data(sizes.end()[-2]));

  Shape product = s.shape(a);
  if (is_a_transposed) std::swap(product[rank - 1], product[rank - 2]);
  const int64_t n = sizes.back();
  const int64_t k = std::exchange(product.back(), n);
  const OutputSlot b = s.operand(op.transpose_b ? Shape{n, k} : Shape{k, n}, values.weights(k));
  // A C that is dropped may hold infinities and NaNs, which show a kernel that multiplies it by 0.
  op.zero_beta_drops_c = is_float(s.dtype) && s.takes_newest_form(op.beta == 0 ? 50 : 2);
  if (op.zero_beta_drops_c) op.beta = 0;
  const Values addends = op.zero_beta_drops_c ? Values::anything() : values.bias(k);
  const OutputSlot c = s.draw.percent(70) ? s.operand(draw_narrower(s.draw, product), addends) : OutputSlot{};
  // A backend may apply alpha to an operand, which a larger one would make overflow by itself.
  if (std::abs(op.alpha) <= 1) s.overflow_sizes = overflow_sizes(Growth::product, s.dtype);
  s.emit(op, {a, b, c});
}

void matmul(LayerBuilder& s) {
  const size_t rank = s.rank(1, 5);
  const size_t batch_rank = std::max<size_t>(rank, 2) - 2;
  const ProductValues values(s);
  const Ints sizes = draw_sizes(s, batch_rank);
  const int64_t free_extent = sizes.back();
  const bool data_is_right = s.draw.percent(25);

  Shape proposal(sizes.end() - 1 - static_cast<int64_t>(rank), sizes.end() - 1);
  if (data_is_right && rank > 1) std::swap(proposal[rank - 1], proposal[rank - 2]);
  const OutputSlot data = s.data(proposal, values.data(sizes[batch_rank + 1]));
  const Shape& shape = s.shape(data);
  const int64_t k = shape[data_is_right && rank > 1 ? rank - 2 : rank - 1];

  Shape other{k};
  if (s.draw.percent(88)) {
    const Shape batch(shape.begin(), shape.begin() + static_cast<int64_t>(batch_rank));
    other = s.draw.percent(30)          ? Shape{}
            : s.size == SizeClass::tiny ? draw_partner(s.draw, batch)
                                        : draw_narrower(s.draw, batch);
    other.insert(other.end(), {data_is_right ? free_extent : k, data_is_right ? k : free_extent});
  }
  const OutputSlot weights = s.operand(other, values.weights(k));
  s.overflow_sizes = overflow_sizes(Growth::product, s.dtype);
  s.emit(ops::MatMul{}, data_is_right ? LayerBuilder::Slots{weights, data} : LayerBuilder::Slots{data, weights});
}

}  // namespace

Generators matmul_generators() { return {{"Gemm", gemm}, {"MatMul", matmul}}; }

}  // namespace assay
