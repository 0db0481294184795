#include "conformance/generate/lengths.h"

#include <algorithm>

namespace assay {

Samples draw_lengths(LayerBuilder& layer_builder, DType dtype, int64_t batch, int64_t steps) {
  const int64_t one = std::min<int64_t>(1, steps);
  const std::array<std::pair<int64_t, int64_t>, 5> ranges{{
      {steps, steps},
      {one, steps},
      {0, steps},
      {0, std::max<int64_t>(0, steps - 1)},
      {std::max<int64_t>(one, steps - 3), steps},  // In a long sequence, lengths that a float type would round.
  }};
  const auto [shortest, longest] = ranges.at(layer_builder.draw.weighted({10, 35, 25, 15, 15}));
  return layer_builder.draft.sample({dtype, {batch}}, Values::whole(shortest, longest));
}

}  // namespace assay
