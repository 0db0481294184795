#include "engine/ops/recurrent.h"

namespace assay::ops {

void GateFunctions::fields(Fields& f) {
  f("activations", activations);
  f("activation_alpha", alphas);
  f("activation_beta", betas);
  f("clip", clip);
}

std::vector<Activation> GateFunctions::resolve(const std::vector<Activation::Kind>& defaults,
                                               int64_t directions) const {
  require(clip.value_or(1) > 0, clip_positive, "clip is {}", clip.value_or(1));
  const size_t count = defaults.size() * directions;
  std::vector<Activation> resolved;
  if (activations.empty()) {
    for (size_t i = 0; i < count; ++i) resolved.push_back({defaults[i % defaults.size()]});
    return resolved;
  }

  require(activations.size() == count, activation_count, "{} activations are given, expected {}", activations.size(),
          count);
  auto alpha = alphas.begin();
  auto beta = betas.begin();
  for (const std::string& name : activations) {
    std::optional<Activation> activation = Activation::named(name);
    if (!activation) violate(activation_known, "\"{}\" is not an activation", name);
    if (activation->parameter_count() >= 1 && alpha != alphas.end()) activation->alpha = *alpha++;
    if (activation->parameter_count() >= 2 && beta != betas.end()) activation->beta = *beta++;
    resolved.push_back(*activation);
  }
  return resolved;
}

GateFunctions GateFunctions::of(std::span<const Activation> resolved, std::optional<float> clip) {
  GateFunctions functions{.clip = clip};
  for (const Activation& activation : resolved) {
    functions.activations.emplace_back(activation.name());
    if (activation.parameter_count() >= 1) functions.alphas.push_back(activation.alpha);
    if (activation.parameter_count() >= 2) functions.betas.push_back(activation.beta);
  }
  return functions;
}

Shape SequenceSizes::y_shape() const {
  return batch_major ? Shape{batch, steps, directions(), hidden} : Shape{steps, directions(), batch, hidden};
}

Shape SequenceSizes::state_shape() const {
  return batch_major ? Shape{batch, directions(), hidden} : Shape{directions(), batch, hidden};
}

}  // namespace assay::ops
