// The other layers that language models are built from.
#include <algorithm>
#include <cmath>

#include "conformance/generate/ops/functions/list.h"
#include "engine/ops/functions/gated.h"
#include "engine/ops/functions/state_space.h"
#include "engine/ops/functions/statistics.h"

namespace assay {
namespace {

using ops::LinearAttention;

void emit_gated(LayerBuilder& s, const Operator& op) {
  const OutputSlot gate = s.data(s.extents(s.rank(0, 4)), s.is_in_graph() ? Values::normal() : Values::normal(3));
  s.emit(op, {gate, s.operand(s.shape(gate), s.numbers())});
}

void swiglu(LayerBuilder& s) { emit_gated(s, ops::SwiGLU{s.draw.one_of({1.0F, 1.0F, 0.5F, 1.702F})}); }

void geglu(LayerBuilder& s) {
  ops::GeGLU op;
  if (s.draw.percent(50)) op.gelu.approximation = ops::Unary::Approximation::tanh;
  emit_gated(s, op);
}

void grouped_matmul(LayerBuilder& s) {
  const ops::GroupedMatMul op{s.draw.between(0, 1)};
  const Ints extents = s.extents(3, 20'000);
  const OutputSlot x = s.data({extents[0], extents[1]}, Values::normal());
  const Shape shape = s.shape(x);
  const int64_t groups = s.draw.one_of({1, 2, 3, 4, 8});
  const Shape matrices =
      op.transpose_b != 0 ? Shape{groups, extents[2], shape[1]} : Shape{groups, shape[1], extents[2]};
  TensorType picks{s.draw.one_of({DType::i64, DType::i32}), {shape[0]}};
  picks.shape.push_back(s.draw.between(1, 3));
  const double weight = 1 / std::sqrt(static_cast<double>(std::max<int64_t>(shape[1], 1)));
  s.emit(op, {x, s.parameter(matrices, Values::normal(weight)), s.parameter(picks, Values::whole(0, groups - 1)),
              s.draw.percent(50) ? s.parameter(Shape{groups, extents[2]}, Values::normal()) : OutputSlot{}});
}

void causal_conv_with_state(LayerBuilder& s) {
  ops::CausalConvWithState op{static_cast<ops::CausalConvWithState::Gate>(s.draw.weighted({45, 40, 15}))};
  if (s.takes_newest_form(20)) op.dilation = s.draw.between(2, 3);
  const OutputSlot x = s.data(s.extents(3, 4096), Values::normal());
  const Shape shape = s.shape(x);
  const int64_t taps = s.draw.one_of({1, 2, 3, 4, 4, 4, 7});
  const Shape state{shape[0], shape[1], (taps - 1) * op.dilation};
  s.emit(op, {x, s.parameter(Shape{shape[1], 1, taps}, Values::normal(0.5)),
              s.draw.percent(55) ? s.parameter(Shape{shape[1]}, Values::normal()) : OutputSlot{},
              s.draw.percent(65) ? s.parameter(state, Values::normal()) : OutputSlot{}});
}

// Chunked kernels take 16 to 64 tokens at a time.
int64_t draw_linear_steps(LayerBuilder& s) {
  switch (s.size) {
    case SizeClass::tiny: return s.extents(1)[0];
    case SizeClass::vector: return s.draw.one_of({1, 3, 17, 33});
    case SizeClass::empty: return 0;
    default: return s.draw.one_of({64, 65, 130});
  }
}

void linear_attention(LayerBuilder& s) {
  LinearAttention op{.key_heads = s.draw.between(1, 2)};
  op.update = static_cast<LinearAttention::Update>(s.draw.weighted({20, 20, 20, 40}));
  if (s.takes_newest_form(25)) op.value_heads = op.key_heads * s.draw.between(1, 3);
  op.query_heads = op.key_heads * (op.value_heads == 0 ? s.draw.one_of({1, 1, 2, 3}) : 1);
  if (s.draw.percent(35)) op.scale = s.draw.one_of({0.25F, 0.3F, 1.0F});
  if (s.draw.percent(20)) op.chunk_size = s.draw.one_of({1, 2, 16});
  const int64_t steps = draw_linear_steps(s);
  const bool is_wide = s.size == SizeClass::vector && steps < 8;
  int64_t key_size = is_wide ? s.draw.one_of({8, 16, 17, 32}) : s.draw.between(1, 5);
  const int64_t value_size = is_wide ? s.draw.one_of({8, 16, 19}) : s.draw.between(1, 5);

  const OutputSlot query = s.data({s.draw.between(1, 2), steps, op.query_heads * key_size}, Values::normal());
  const Shape shape = s.shape(query);
  if (shape[2] != op.query_heads * key_size) {
    op.query_heads = s.draw.divisor_of(shape[2]);
    op.key_heads = s.draw.divisor_of(op.query_heads);
    key_size = shape[2] / op.query_heads;
  }
  const auto sequence = [&](int64_t width, const Values& values) {
    return s.parameter(Shape{shape[0], shape[1], width}, values);
  };
  const int64_t heads = op.state_heads();
  const double key_bound = 1 / std::sqrt(static_cast<double>(key_size));  // The delta rules diverge with longer keys.
  LayerBuilder::Slots inputs{query,
                             sequence(op.key_heads * key_size, Values::uniform(-key_bound, key_bound)),
                             sequence(heads * value_size, Values::normal()),
                             {},
                             {},
                             {}};
  if (s.draw.percent(60)) {
    const DType dtype = !s.is_in_graph() && s.draw.percent(30) ? DType::f32 : s.dtype;
    inputs[LinearAttention::past] =
        s.parameter(TensorType{dtype, {shape[0], heads, key_size, value_size}}, Values::normal());
  }
  if (op.has_decay())
    inputs[LinearAttention::decay] = sequence(heads * s.draw.one_of<int64_t>({1, key_size}), Values::uniform(-0.7, 0));
  if (op.has_beta()) inputs[LinearAttention::beta] = sequence(s.draw.percent(70) ? heads : 1, Values::uniform(0.1, 1));
  std::vector<size_t> outputs{LinearAttention::y, LinearAttention::present};
  // Like that attribute, the output came with opset 29.
  if (op.value_heads > 0 && s.draw.percent(60)) outputs.push_back(LinearAttention::states);
  s.emit_outputs(op, inputs, outputs);
}

void mean_variance_normalization(LayerBuilder& s) {
  ops::MeanVarianceNormalization op;
  const size_t rank = s.draw.percent(50) && !s.is_in_graph() ? 4 : s.rank(1, 5);
  if (rank != 4 || s.draw.percent(50)) op.axes = s.draw.spelling_of(s.draw.axes(rank, 1 + s.draw.index(rank)), rank);
  if (s.takes_newest_form(25)) op.epsilon = s.draw.one_of({1e-5F, 0.01F, 0.5F});
  s.emit(op, {s.data(s.extents(rank, 4096), s.is_in_graph() ? Values::normal() : s.numbers())});
}

void log_cum_sum_exp(LayerBuilder& s) {
  // Beyond 89, an exponential that is not shifted overflows.
  const Values values = Values::normal(s.is_in_graph() || s.draw.percent(70) ? 2 : 100);
  const size_t rank = s.rank(1, 4);
  const ops::LogCumSumExp op{s.draw.percent(25) ? 0 : s.draw.axis(rank)};
  Shape shape = s.extents(rank, 2048);
  // Each step along the axis is three layers of the expansion.
  int64_t& steps = shape[checked_axis(op.axis, rank)];
  if (steps > 600) steps = 513;
  s.emit(op, {s.data(shape, values)});
}

}  // namespace

Generators block_generators() {
  return {{.op = "SwiGLU", .add_layer = swiglu, .default_cases = 25},
          {.op = "GeGLU", .add_layer = geglu, .default_cases = 25},
          {.op = "GroupedMatMul", .add_layer = grouped_matmul, .default_cases = 40},
          {.op = "CausalConvWithState", .add_layer = causal_conv_with_state, .default_cases = 40},
          {.op = "LinearAttention", .add_layer = linear_attention, .default_cases = 40},
          {.op = "MeanVarianceNormalization", .add_layer = mean_variance_normalization, .default_cases = 35},
          {.op = "LogCumSumExp", .add_layer = log_cum_sum_exp, .default_cases = 25}};
}

}  // namespace assay
