#include "conformance/suites/single_layer.h"

namespace assay {

std::string sketch_single_layer(Draft& draft, const Generator& generator, const LayerChoice& choice) {
  constexpr int64_t special_percent = 20;
  std::string variant;
  const auto sketch_layer = [&](Draw& draw) {
    Sketch sketch(draft, draw, choice.dtype, choice.size ? *choice.size : draw_size_class(draw));
    generator.sketch(sketch);
    for (const OutputSlot result : sketch.results()) draft.expose(result);
    variant = sketch.variant;
    if (generator.has_special_cases && is_float(choice.dtype) && draw.percent(special_percent)) {
      draft.add_special_values();
      variant = "special";
    }
  };
  Draw::run(choice.seed, sketch_layer, choice.odds);
  return variant;
}

}  // namespace assay
