#include "engine/ops/recurrent.h"

#include "engine/ops/reverse_sequence.h"

namespace assay::ops {

void GateFunctions::fields(Fields& f) {
  static constexpr std::array activation_words{WordSpec{.word = "Tanh", .is_filler = true}};
  f(Fields::Name("activations").with(activation_words), activations);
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

Schema sequence_schema(std::string_view name, std::string_view rule_prefix) {
  return {.name = name,
          .rule_prefix = rule_prefix,
          .family = "recurrent",
          .inputs = {{"X", dtypes::floats},
                     {"W"},
                     {"R"},
                     Port{"B"}.optional(),
                     Port{"sequence_lens", {DType::i32}}.optional().checked(),
                     Port{"initial_h"}.optional()},
          .outputs = {Port{"Y"}.optional(), Port{"Y_h"}.optional()},
          .rules = {rules::rank, activation_count, activation_known, clip_positive, hidden_size_matches, weights_shape,
                    recurrent_bias_shape, state_shape, lengths_shape, lengths_range, rules::size_overflow},
          // output_sequence only said whether Y may be left out.
          .history = {
              {7, history::DroppedAttribute{"output_sequence"}}, {14, history::NewAttribute{"layout"}}, bf16_from_22}};
}

SequenceSizes SequenceSizes::of(const Operands& inputs, Direction direction, bool batch_major) {
  const Shape& x = inputs.shape(SequencePorts::x);
  const Shape& r = inputs.shape(SequencePorts::r);
  require_rank("X", x, 3, 3);
  require_rank("R", r, 3, 3);
  return {x[batch_major ? 1 : 0], x[batch_major ? 0 : 1], x[2], r[2], direction, batch_major};
}

void SequenceSizes::check_shapes(const Operands& inputs, std::optional<int64_t> hidden_size, int64_t gates) const {
  if (hidden < 1 || hidden_size.value_or(hidden) != hidden) {
    const int64_t given = hidden_size.value_or(hidden);
    const bool has_no_unit = hidden == 0 && inputs.shape(SequencePorts::r)[1] == 0;
    const Rule rule = hidden_size_matches.open_if(has_no_unit, "ONNX does not ask for a hidden unit");
    throw violation_of(rule, "hidden_size is {}, and R has shape {}", given, inputs.shape(SequencePorts::r))
        .expecting({.attribute = "hidden_size", .found = {given}, .fitting = Ints{std::max<int64_t>(hidden, 1)}});
  }
  const auto expect = [&](std::string_view name, size_t port, const Shape& shape, const Rule& rule) {
    if (inputs.has(port)) require_shape(name, inputs, port, shape, rule);
  };
  expect("W", SequencePorts::w, {directions(), gates * hidden, input}, weights_shape);
  expect("R", SequencePorts::r, {directions(), gates * hidden, hidden}, weights_shape);
  expect("B", SequencePorts::bias, {directions(), 2 * gates * hidden}, recurrent_bias_shape);
  expect("sequence_lens", SequencePorts::lengths, {batch}, lengths_shape);
  expect("initial_h", SequencePorts::initial_h, state_shape(), ops::state_shape);
}

void SequenceSizes::check_lengths(const Operands& inputs) const {
  if (inputs.has(SequencePorts::lengths)) require_lengths_within(inputs.value(SequencePorts::lengths), steps);
}

Shape SequenceSizes::y_shape() const {
  return batch_major ? Shape{batch, steps, directions(), hidden} : Shape{steps, directions(), batch, hidden};
}

Shape SequenceSizes::state_shape() const {
  return batch_major ? Shape{batch, directions(), hidden} : Shape{directions(), batch, hidden};
}

}  // namespace assay::ops
