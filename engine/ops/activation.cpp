#include "engine/ops/activation.h"

namespace assay::ops {
namespace {

struct Traits {
  std::string_view name;
  size_t parameter_count = 0;
  float alpha = 0;
  float beta = 0;
};

constexpr std::array<Traits, 12> traits{{
    {"Sigmoid"},
    {"Tanh"},
    {"Relu"},
    {"Affine", 2, 1, 0},
    {"LeakyRelu", 1, 0.01F},
    {"ThresholdedRelu", 1, 1},
    {"ScaledTanh", 2, 1, 1},
    {"HardSigmoid", 2, 0.2F, 0.5F},
    {"Elu", 1, 1},
    {"Softsign"},
    {"Softplus"},
    {"Clip", 2},
}};

}  // namespace

std::optional<Activation> Activation::named(std::string_view name) {
  for (size_t i = 0; i < static_cast<size_t>(Kind::clip); ++i) {
    if (equal_ignoring_case(name, traits[i].name))
      return Activation{static_cast<Kind>(i), traits[i].alpha, traits[i].beta};
  }
  return std::nullopt;
}

std::string_view Activation::name() const { return traits[static_cast<size_t>(kind)].name; }
size_t Activation::parameter_count() const { return traits[static_cast<size_t>(kind)].parameter_count; }

std::string printable(const Activation& activation) {
  switch (activation.parameter_count()) {
    case 0: return std::string(activation.name());
    case 1: return text("{}({})", activation.name(), activation.alpha);
    default: return text("{}({},{})", activation.name(), activation.alpha, activation.beta);
  }
}

void list_fused_activation(Fields& f, const std::optional<Activation>& activation) {
  std::string shown = activation ? printable(*activation) : "";
  f(Fields::internal("activation"), shown);
}

}  // namespace assay::ops
