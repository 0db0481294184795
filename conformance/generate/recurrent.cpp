#include "conformance/generate/recurrent.h"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

using Kind = ops::Activation::Kind;

ops::Activation draw_activation(Draw& draw) {
  const auto kind =
      static_cast<Kind>(draw.percent(40) ? draw.between(0, 1) : draw.between(0, static_cast<int64_t>(Kind::softplus)));
  const float alpha = draw.one_of({0.1F, 0.25F, 0.7F, 1.3F});
  return {kind, alpha, draw.one_of({0.3F, 0.5F, 0.8F})};
}

}  // namespace

ops::GateFunctions draw_gate_functions(Draw& draw, size_t count) {
  const std::optional<float> clip =
      draw.percent(25) ? std::optional(draw.one_of({0.25F, 0.5F, 1.0F, 3.0F})) : std::nullopt;
  if (draw.percent(70)) return {.clip = clip};

  std::vector<ops::Activation> activations(count);
  for (ops::Activation& activation : activations) activation = draw_activation(draw);
  ops::GateFunctions functions = ops::GateFunctions::of(activations, clip);
  // Defaults are those of the ONNX operator of the same name, and these two have none.
  const auto lacks_defaults = [](const ops::Activation& a) {
    return a.kind == Kind::affine || a.kind == Kind::scaled_tanh;
  };
  if (std::none_of(activations.begin(), activations.end(), lacks_defaults) && draw.percent(20)) {
    functions.alphas.clear();
    functions.betas.clear();
  }
  return functions;
}

ops::SequenceSizes draw_sequence_sizes(LayerBuilder& layer_builder) {
  constexpr int64_t longest = 2100;  // Past 2048, where f16 runs out of integers.
  const Ints extents = layer_builder.extents(4, 12'000);
  ops::SequenceSizes size{.steps = std::min(extents[0], longest),
                          .batch = std::min(extents[1], longest),
                          .input = std::min(extents[2], longest),
                          .hidden = extents[3] > 257 ? 129 : extents[3]};
  if (size.hidden == 0) std::swap(size.hidden, size.batch);
  // Equal sizes hide a confusion of the two axes from every check of shapes.
  if (layer_builder.size == SizeClass::tiny && layer_builder.draw.percent(15)) size.batch = size.steps;

  constexpr int64_t most_gate_rows = 2500;
  while (size.steps * size.batch * size.hidden * (1 + (size.input + size.hidden) / 32) > most_gate_rows) {
    int64_t& smaller = size.steps > 1 && (size.steps < size.batch || size.batch == 1) ? size.steps : size.batch;
    if (size.steps * size.batch == smaller && size.hidden > 1 && smaller > 65) {
      size.hidden /= 2;
    } else if (smaller > 1) {
      smaller = (smaller + 1) / 2;
    } else {
      break;
    }
  }
  return size;
}

void poison_padding(Samples& x, const Samples& lengths, const ops::SequenceSizes& size) {
  for (size_t set = 0; set < x.size(); ++set) {
    for (int64_t b = 0; b < size.batch; ++b) {
      for (int64_t t = lengths[set].integer(b); t < size.steps; ++t) {
        for (int64_t i = 0; i < size.input; ++i) x[set].set_real(size.x_offset(t, b) + i, std::nan(""));
      }
    }
  }
}

}  // namespace assay
