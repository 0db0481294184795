#include "conformance/generate/ops/functions/attention_draws.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace assay {
namespace {

// In both products of a case together. The oracle's time goes by these.
constexpr int64_t most_attention_terms = 300'000;

int64_t rounded_up(int64_t size, int64_t step) { return ceil_div(size, step) * step; }

int64_t terms_of(const ops::AttentionSizes& size) {
  // A score's softmax and masks cost about as much as 16 terms.
  return element_count(size.scores()) * (size.head_size + size.value_size + 16);
}

// Takes from the batch and the heads, then from the queries, so that the long axis and the head sizes stay.
void limit_work(ops::AttentionSizes& size, const AttentionForm& form) {
  const auto is_over = [&] { return terms_of(size) > most_attention_terms; };
  if (is_over()) size.batch = std::min<int64_t>(size.batch, 1);
  if (is_over()) size.query_heads /= std::exchange(size.key_heads, 1);
  if (is_over()) size.query_heads = 1;
  while (is_over() && size.queries > size.keys()) size.queries /= 2;
  while (is_over() && size.queries > 1 && (!form.is_self_attention || size.queries > 130 || size.past_keys > 130)) {
    size.queries = size.queries / 2 + (size.queries > 3 ? 1 : 0);
    if (form.is_self_attention) size.new_keys = size.queries;
  }
}

void draw_long_axis(LayerBuilder& s, const AttentionForm& form, ops::AttentionSizes& size) {
  const int64_t length = s.extents(1)[0];
  const bool can_have_many_keys = form.has_past || !form.is_self_attention;
  if (s.size == SizeClass::large && (!can_have_many_keys || s.draw.percent(30))) {
    size.queries = s.draw.one_of({65, 67, 129});
    size.new_keys = form.is_self_attention ? size.queries : s.draw.one_of<int64_t>({size.queries, 33});
    size.head_size = size.value_size = rounded_up(s.draw.one_of({2, 4, 8}), form.head_step);
  } else if (can_have_many_keys) {
    const int64_t head_size = s.size == SizeClass::huge ? 1 : length > 1500 ? 32 : s.draw.one_of({16, 64, 80, 128});
    size.head_size = size.value_size = rounded_up(head_size, form.head_step);
    (form.has_past ? size.past_keys : size.new_keys) = length / (s.size == SizeClass::huge ? size.head_size : 1);
  }
}

}  // namespace

ops::AttentionSizes draw_attention_sizes(LayerBuilder& s, const AttentionForm& form) {
  const bool is_wide = s.size == SizeClass::vector;
  const auto extent = [&] {
    return draw_extents(s.draw, is_wide && s.draw.percent(55) ? s.size : SizeClass::tiny, 1, 1)[0];
  };
  ops::AttentionSizes size;
  size.batch = s.draw.one_of({1, 1, 2, 2, 3});
  size.key_heads = s.draw.one_of({1, 2, 2, 3});
  size.query_heads = size.key_heads * (form.groups_heads ? s.draw.one_of({2, 2, 3, 4}) : 1);
  // With a cache, the usual step has one token.
  size.queries = form.has_past && s.draw.percent(45) ? 1 : extent();
  size.new_keys = form.is_self_attention || s.draw.percent(40) ? size.queries : extent();
  if (form.has_past) size.past_keys = s.draw.percent(8) ? 0 : extent();
  size.head_size = rounded_up(is_wide && s.draw.percent(50) ? s.draw.one_of({16, 32, 64}) : extent(), form.head_step);
  size.value_size =
      form.has_one_head_size || s.draw.percent(65) ? size.head_size : rounded_up(extent(), form.head_step);

  if (s.size == SizeClass::large || s.size == SizeClass::huge) draw_long_axis(s, form, size);
  if (s.size == SizeClass::empty) (form.is_self_attention || s.draw.percent(50) ? size.batch : size.queries) = 0;
  limit_work(size, form);
  return size;
}

OutputSlot draw_queries(LayerBuilder& s, ops::AttentionSizes& sizes, const AttentionForm& form, bool is_split) {
  // Wide scores make a running maximum change from tile to tile, and overflow an exponential that is not shifted.
  const bool may_be_wide = !s.is_in_graph() && size_of(s.dtype) > 2;
  const Values values = Values::normal(may_be_wide ? s.draw.one_of({1.0, 1.0, 1.0, 4.0, 60.0}) : 1);
  const Shape proposal = is_split ? Shape{sizes.batch, sizes.query_heads, sizes.queries, sizes.head_size}
                                  : Shape{sizes.batch, sizes.queries, sizes.query_heads * sizes.head_size};
  const OutputSlot queries = s.data(proposal, values);
  const Shape& shape = s.shape(queries);
  if (shape == proposal) return queries;
  if (shape.back() % form.head_step != 0) return s.operand(proposal, values);

  sizes.batch = shape[0];
  sizes.queries = shape.end()[-2];
  if (form.is_self_attention) sizes.new_keys = sizes.queries;
  sizes.query_heads = is_split ? shape[1] : s.draw.divisor_of(shape[2] / form.head_step);
  sizes.key_heads = form.groups_heads ? s.draw.divisor_of(sizes.query_heads) : sizes.query_heads;
  sizes.head_size = sizes.value_size = is_split ? shape[3] : shape[2] / sizes.query_heads;
  return queries;
}

std::optional<float> draw_attention_scale(LayerBuilder& s) {
  return s.draw.percent(35) ? std::optional(s.draw.one_of({0.05F, 0.125F, 0.3F, 1.0F})) : std::nullopt;
}

float draw_softcap(LayerBuilder& s) { return s.draw.percent(25) ? s.draw.one_of({0.5F, 2.0F, 2.0F, 30.0F}) : 0; }

Shape draw_bias_shape(Draw& draw, const ops::AttentionSizes& sizes) {
  Shape shape = sizes.scores();
  if (draw.percent(40)) shape[0] = 1;
  if (draw.percent(50)) shape[1] = 1;
  return shape;
}

AngleTables draw_angle_tables(LayerBuilder& s, const Shape& shape) {
  Samples cos = s.draft.sample({s.dtype, shape}, Values::uniform(-std::numbers::pi, std::numbers::pi));
  Samples sin = cos;
  for (size_t set = 0; set < cos.size(); ++set) {
    for (int64_t i = 0; i < cos[set].size(); ++i) {
      sin[set].set_real(i, std::sin(cos[set].real(i)));
      cos[set].set_real(i, std::cos(cos[set].real(i)));
    }
  }
  if (s.draw.percent(50)) return {s.draft.constant(cos[0]), s.draft.constant(sin[0])};
  return {s.draft.feed(cos), s.draft.feed(sin)};
}

}  // namespace assay
