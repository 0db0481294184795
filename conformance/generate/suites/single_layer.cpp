#include "conformance/generate/suites/single_layer.h"

namespace assay {

std::string draw_single_layer(Draft& draft, const Generator& generator, const LayerChoice& choice) {
  constexpr int64_t special_percent = 20;
  constexpr int64_t overflow_percent = 15;
  std::string variant;
  const auto draw_layer = [&](Draw& draw) {
    LayerBuilder layer_builder(draft, draw, choice.dtype, choice.size ? *choice.size : draw_size_class(draw));
    generator.add_layer(layer_builder);
    for (const OutputSlot result : layer_builder.results()) draft.expose(result);
    variant = layer_builder.variant;
    // Long axes are rare and have faults of their own to find, which huge terms would hide.
    const bool is_long = layer_builder.size == SizeClass::large || layer_builder.size == SizeClass::huge;
    const bool may_overflow = is_float(choice.dtype) && !layer_builder.overflow_sizes.empty() && !is_long;
    if (generator.has_special_cases && is_float(choice.dtype) && draw.percent(special_percent)) {
      draft.add_special_values();
      variant = "special";
    } else if (may_overflow && draw.percent(overflow_percent)) {
      draft.add_large_values(layer_builder.overflow_sizes[draw.index(layer_builder.overflow_sizes.size())]);
      variant = "overflow";
    }
  };
  Draw::run(choice.seed, draw_layer, choice.odds);
  return variant;
}

}  // namespace assay
