#include "engine/ops/normalization.h"

#include "conformance/generate/ops/families.h"

namespace assay {
namespace {

void batch_normalization(LayerBuilder& s) {
  ops::BatchNormalization op;
  if (s.draw.percent(50)) op.epsilon = s.draw.one_of({1e-2F, 1e-3F, 1e-7F});
  if (s.draw.percent(15)) op.momentum = 0.5F;

  // A misplaced epsilon shows only where the variance is near it.
  const double spread = s.is_in_graph() ? 1 : s.draw.one_of({1.0, 1.0, 1.0, 0.01, 10.0});
  const double centre = s.is_in_graph() || s.draw.percent(80) ? 0 : 20 * spread;
  const size_t rank = s.draw.percent(97) ? s.rank(2, 5) : s.rank(1, 5);
  const OutputSlot x = s.data(s.extents(rank), Values::normal(spread, centre));
  const Shape channels{op.channels_first_shape(s.shape(x))[1]};

  // Fusion needs all four as constants, which independent choices would seldom give.
  const bool all_constant = s.draw.percent(60);
  const auto parameter = [&](const Values& values) {
    const Samples samples = s.draft.sample({s.dtype, channels}, values);
    return all_constant ? s.draft.constant(samples[0]) : s.parameter(samples);
  };
  s.emit(op, {x, parameter(Values::magnitudes(0.5, 2)), parameter(Values::normal()),
              parameter(Values::normal(spread / 2, centre)),
              parameter(Values::uniform(spread * spread / 2, 2 * spread * spread))});
}

}  // namespace

Generators batch_normalization_generators() { return {{"BatchNormalization", batch_normalization}}; }

}  // namespace assay
