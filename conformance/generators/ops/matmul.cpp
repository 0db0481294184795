#include "engine/ops/matmul.h"

#include <algorithm>

#include "conformance/generators/broadcasting.h"
#include "conformance/generators/ops/families.h"
#include "conformance/generators/products.h"

namespace assay {
namespace {

constexpr int64_t most_products = 300'000;

// M, K and N, after `batch_rank` batch extents.
Ints draw_sizes(Sketch& s, size_t batch_rank) {
  Ints sizes = s.extents(batch_rank + 3, most_products);
  // Keep the outputs few: long sums are what is worth the oracle's time.
  if (element_count(sizes) / std::max<int64_t>(1, sizes[batch_rank + 1]) > 16384 && s.size != SizeClass::huge) {
    std::swap(*std::max_element(sizes.begin(), sizes.end()), sizes[batch_rank + 1]);
  }
  if (s.size == SizeClass::tiny && s.draw.percent(20))
    sizes[batch_rank] = sizes[batch_rank + 2] = sizes[batch_rank + 1];
  return sizes;
}

float draw_factor(Sketch& s, float rare) {
  if (s.draw.percent(50)) return 1;
  if (!is_float(s.dtype)) return s.draw.one_of({2.0F, 3.0F});
  return s.draw.one_of({0.5F, 2.0F, -1.0F, 0.3F, -1.7F, rare});
}

void gemm(Sketch& s) {
  const ops::Gemm op{.alpha = draw_factor(s, s.is_in_graph() ? 1 : 0),
                     .beta = draw_factor(s, 0),
                     .transpose_a = s.draw.percent(35),
                     .transpose_b = s.draw.percent(45)};
  const ProductValues values(s);
  const Ints sizes = draw_sizes(s, 0);
  const OutputSlot a =
      s.data(op.transpose_a ? Shape{sizes[1], sizes[0]} : Shape{sizes[0], sizes[1]}, values.data(sizes[1]));
  const int64_t m = s.shape(a)[op.transpose_a ? 1 : 0];
  const int64_t k = s.shape(a)[op.transpose_a ? 0 : 1];
  const int64_t n = sizes[2];
  const OutputSlot b = s.operand(op.transpose_b ? Shape{n, k} : Shape{k, n}, values.weights(k));
  const OutputSlot c = s.draw.percent(70) ? s.operand(draw_narrower(s.draw, {m, n}), values.bias(k)) : OutputSlot{};
  s.emit(op, {a, b, c});
}

void matmul(Sketch& s) {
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
  s.emit(ops::MatMul{}, data_is_right ? Sketch::Slots{weights, data} : Sketch::Slots{data, weights});
}

}  // namespace

Generators matmul_generators() { return {{"Gemm", gemm}, {"MatMul", matmul}}; }

}  // namespace assay
