#include "conformance/generate/products.h"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

double term_scale(int64_t depth) { return 1 / std::sqrt(static_cast<double>(std::max<int64_t>(depth, 1))); }

}  // namespace

Values exact_16_bit_terms(DType dtype, int64_t count) {
  return Values::small_terms(count, dtype == DType::f16 ? 2048 : 256);
}

ProductValues::ProductValues(LayerBuilder& layer_builder) : style_(Style::signed_terms), dtype_(layer_builder.dtype) {
  if (layer_builder.is_in_graph()) return;
  // Rounding says little about a long sum, so those get more of the exact cases.
  const bool is_long = layer_builder.size == SizeClass::large || layer_builder.size == SizeClass::huge;
  style_ = is_float(dtype_) ? static_cast<Style>(layer_builder.draw.weighted({45, 15, 15, is_long ? 75 : 25}))
                            : Style::exact_integers;
  if (is_float(dtype_) && size_of(dtype_) == 2 && layer_builder.draw.percent(is_long ? 55 : 30))
    style_ = Style::exact_in_16_bits;
  if (style_ < Style::exact_integers) layer_builder.draft.metadata.emplace(independent_operands_key, "1");
}

Values ProductValues::data(int64_t depth) const {
  if (style_ == Style::signed_terms) return Values::normal();
  if (style_ == Style::exact_in_16_bits) return exact_16_bit_terms(dtype_, depth + 1);
  if (style_ != Style::exact_integers) return Values::uniform(0, 2);
  // Twelve bits are too many for TF32 and f16. Sums must stay exact, and within the type.
  const int64_t largest_sum = dtype_ == DType::f16 ? 1 << 15
                              : is_float(dtype_)   ? 1 << 23
                                                   : highest_integer(dtype_) / 16;
  const int64_t most = dtype_ == DType::bf16 ? 127 : is_float(dtype_) ? 4095 : largest_sum;
  const int64_t bound = std::clamp<int64_t>(largest_sum / (depth + 1), 1, most);
  return Values::whole(-bound, bound);
}

Values ProductValues::weights(int64_t depth) const {
  if (style_ >= Style::exact_integers) return Values::signs();
  return style_ == Style::same_sign ? Values::uniform(0, 2 * term_scale(depth)) : Values::normal(term_scale(depth));
}

Values ProductValues::bias(int64_t depth) const {
  return style_ >= Style::exact_integers ? data(depth) : Values::normal(term_scale(depth));
}

}  // namespace assay
