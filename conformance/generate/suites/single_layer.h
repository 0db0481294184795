#pragma once

#include "conformance/generate/generator.h"

namespace assay {

// All that decides a layer case but its values.
struct LayerChoice {
  uint64_t seed = 0;
  DType dtype = DType::f32;
  std::optional<SizeClass> size;  // Otherwise it is drawn.
  Draw::Odds odds = Draw::Odds::given;
};

// Fills an empty draft, and returns the case's variant.
std::string draw_single_layer(Draft& draft, const Generator& generator, const LayerChoice& choice);

}  // namespace assay
