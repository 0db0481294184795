#include "engine/ops/normalization.h"

#include <algorithm>
#include <cmath>

#include "conformance/generate/broadcasting.h"
#include "conformance/generate/ops/families.h"

namespace assay {
namespace {

float draw_epsilon(LayerBuilder& s) {
  return s.draw.percent(50) ? 1e-5F : s.draw.one_of({1e-2F, 1e-3F, 1e-6F, 1e-12F});
}

// A misplaced epsilon shows only where the variance is near it. A large mean, or values that are all equal, ruin a
// variance that is taken in one pass.
OutputSlot draw_data(LayerBuilder& s, const Shape& proposal, float epsilon) {
  const double large_mean = size_of(s.dtype) == 2 ? 20 : element_count(proposal) > 512 ? 100 : 3000;
  const double deviation = std::sqrt(std::max(epsilon, 1e-6F));
  const std::array styles{Values::normal(), Values::normal(deviation), Values::normal(1, large_mean),
                          Values::uniform(3.3, 3.3), Values::normal(100)};
  return s.data(proposal, styles.at(s.is_in_graph() ? 0 : s.draw.weighted({42, 22, 18, 8, 10})));
}

// Mostly that of the normalized axes.
Shape draw_parameter_shape(LayerBuilder& s, const Shape& data, int64_t axis) {
  const Shape normalized(data.begin() + static_cast<int64_t>(checked_axis(axis, data.size())), data.end());
  return s.draw.percent(90) ? normalized : draw_narrower(s.draw, data);
}

void layer_normalization(LayerBuilder& s) {
  ops::LayerNormalization op{.epsilon = draw_epsilon(s)};
  const size_t rank = s.rank(1, 5);
  if (s.draw.percent(50)) op.axis = s.draw.axis(rank);
  const OutputSlot x = draw_data(s, s.extents(rank, 4096), op.epsilon);
  const Shape shape = s.shape(x);
  const auto parameter_shape = [&] { return draw_parameter_shape(s, shape, op.axis); };
  s.emit(op, {x, s.parameter(parameter_shape(), Values::magnitudes(0.5, 2)),
              s.draw.percent(75) ? s.parameter(parameter_shape(), Values::normal()) : OutputSlot{}});
  if (s.draw.percent(60)) s.keep_first_result();
}

void rms_normalization(LayerBuilder& s) {
  ops::RMSNormalization op{.epsilon = draw_epsilon(s)};
  if (s.dtype == DType::f64 && s.draw.percent(50)) op.stash_type = DType::f64;
  const size_t rank = s.rank(1, 5);
  if (s.draw.percent(50)) op.axis = s.draw.axis(rank);
  const OutputSlot x = draw_data(s, s.extents(rank, 4096), op.epsilon);
  const DType scale_dtype = !s.is_in_graph() && s.draw.percent(15) ? s.draw.one_of(dtypes::floats.members()) : s.dtype;
  const TensorType scale{scale_dtype, draw_parameter_shape(s, s.shape(x), op.axis)};
  s.emit(op, {x, s.parameter(scale, Values::magnitudes(0.5, 2))});
}

void emit_per_channel(LayerBuilder& s, const Operator& op, OutputSlot x) {
  const Shape channels{s.shape(x)[1]};
  s.emit(op, {x, s.parameter(channels, Values::magnitudes(0.5, 2)), s.parameter(channels, Values::normal())});
}

void instance_normalization(LayerBuilder& s) {
  const ops::InstanceNormalization op{draw_epsilon(s)};
  emit_per_channel(s, op, draw_data(s, s.extents(s.rank(3, 5), 4096), op.epsilon));
}

void group_normalization(LayerBuilder& s) {
  ops::GroupNormalization op{.epsilon = draw_epsilon(s)};
  if (s.dtype == DType::f64 && s.draw.percent(50)) op.stash_type = DType::f64;
  Shape proposal = s.extents(s.draw.percent(90) ? s.rank(3, 5) : s.rank(2, 5), 2048);
  if (proposal[1] < 8) proposal[1] *= s.draw.between(1, 4);
  const OutputSlot x = draw_data(s, proposal, op.epsilon);
  if (s.shape(x)[1] > 0) op.groups = s.draw.divisor_of(s.shape(x)[1]);
  emit_per_channel(s, op, x);
}

void lrn(LayerBuilder& s) {
  ops::LRN op{s.draw.one_of({1, 2, 3, 3, 3, 4, 5, 5, 5, 7, 9})};
  // The default alpha is so small that the neighbours hardly count.
  if (s.draw.percent(80)) op.alpha = s.draw.one_of({0.01F, 0.3F, 1.0F});
  if (s.draw.percent(50)) op.beta = s.draw.one_of({0.5F, 1.0F, 0.6F, 2.0F});
  if (s.draw.percent(50)) op.bias = s.draw.one_of({2.0F, 0.5F});
  const size_t rank = s.is_in_graph() || s.draw.percent(35) ? s.rank(3, 5) : 4;
  s.emit(op, {s.data(s.extents(rank, 4096), s.numbers())});
}

void lp_normalization(LayerBuilder& s) {
  // Small whole numbers make some lines all zero.
  const Values values = !s.is_in_graph() && s.draw.percent(15) ? Values::whole(-1, 1) : s.numbers();
  const OutputSlot x = s.data(s.extents(s.rank(1, 5)), values);
  s.emit(ops::LpNormalization{s.draw.percent(25) ? -1 : s.draw.axis(s.shape(x).size()), s.draw.between(1, 2)}, {x});
}

}  // namespace

Generators normalization_generators() {
  return {{.op = "LayerNormalization", .add_layer = layer_normalization, .default_cases = 150},
          {.op = "RMSNormalization", .add_layer = rms_normalization, .default_cases = 100},
          {.op = "InstanceNormalization", .add_layer = instance_normalization, .default_cases = 100},
          {.op = "GroupNormalization", .add_layer = group_normalization, .default_cases = 100},
          {.op = "LRN", .add_layer = lrn, .default_cases = 80},
          {.op = "LpNormalization", .add_layer = lp_normalization, .default_cases = 80}};
}

}  // namespace assay
