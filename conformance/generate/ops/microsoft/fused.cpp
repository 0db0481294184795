// Fused activations, products and normalizations.
#include "engine/ops/microsoft/fused.h"

#include <algorithm>
#include <cmath>

#include "conformance/generate/broadcasting.h"
#include "conformance/generate/ops/microsoft/list.h"
#include "conformance/generate/windows.h"
#include "engine/ops/microsoft/normalization.h"

namespace assay {
namespace {

using ops::microsoft::SkipNormalization;

Values weights_for(int64_t depth) {
  return Values::normal(1 / std::sqrt(static_cast<double>(std::max<int64_t>(depth, 1))));
}

void fused_gelu(ops::microsoft::Gelu op, LayerBuilder& s) {
  using Function = ops::microsoft::Gelu::Function;
  const OutputSlot x = s.data(s.extents(s.rank(1, 4)), s.is_in_graph() ? Values::normal() : Values::normal(3));
  if (op.function == Function::quick && s.draw.percent(55)) op.alpha = s.draw.one_of({1.0F, 0.5F, -1.0F});
  if (op.function == Function::biased || (op.function == Function::fast && s.draw.percent(55))) {
    return s.emit(op, {x, s.parameter(Shape{s.shape(x).back()}, Values::normal())});
  }
  s.emit(op, {x});
}

void fused_conv(LayerBuilder& s) {
  ops::microsoft::FusedConv op;
  std::tie(op.activation, op.parameters) =
      s.draw.one_of<std::pair<const char*, Floats>>({{"", {}},
                                                     {"Relu", {}},
                                                     {"Relu", {}},
                                                     {"Tanh", {}},
                                                     {"Sigmoid", {}},
                                                     {"LeakyRelu", {0.2F}},
                                                     {"Clip", {-0.5F, 1.0F}},
                                                     {"HardSigmoid", {0.3F, 0.4F}}});
  ConvSizes sizes = draw_conv_sizes(s);
  const OutputSlot x = s.data(sizes.image, Values::normal());
  sizes.image = s.shape(x);
  const Shape filter = draw_filter(s, sizes, op.conv);
  LayerBuilder::Slots inputs{x, s.parameter(filter, weights_for(extent_between(filter, 1, filter.size()))),
                             s.draw.percent(70) ? s.parameter(Shape{filter[0]}, Values::normal()) : OutputSlot{}};
  if (s.draw.percent(35)) {
    const Operands operands({Operand{{s.dtype, sizes.image}}, Operand{{s.dtype, filter}}});
    inputs.push_back(s.operand(op.conv.infer(operands).at(0).shape, Values::normal()));
  }
  s.emit(op, inputs);
}

void fused_gemm(LayerBuilder& s) {
  ops::microsoft::FusedGemm op{.activation = s.draw.one_of({"Relu", "Relu", "Tanh", "Sigmoid", "Softsign", "Softplus",
                                                            "LeakyRelu", "Elu", "HardSigmoid", "Selu"})};
  if (op.activation == "LeakyRelu" || op.activation == "Elu" || op.activation == "HardSigmoid" ||
      op.activation == "Selu")
    op.alpha = 0.3F;
  if (op.activation == "HardSigmoid") op.beta = 0.4F;
  if (op.activation == "Selu") op.gamma = 1.5F;
  op.gemm.transpose_a = s.draw.percent(25);
  op.gemm.transpose_b = s.draw.percent(50);
  if (s.draw.percent(30)) op.gemm.alpha = s.draw.one_of({0.5F, -1.3F});
  const Ints extents = s.extents(3, 30'000);
  const OutputSlot a = s.data({extents[0], extents[1]}, Values::normal());
  const int64_t depth = s.shape(a)[op.gemm.transpose_a ? 0 : 1];
  const Shape result{s.shape(a)[op.gemm.transpose_a ? 1 : 0], extents[2]};
  const OutputSlot b =
      s.operand(op.gemm.transpose_b ? Shape{result[1], depth} : Shape{depth, result[1]}, weights_for(depth));
  if (s.draw.percent(25)) return s.emit(op, {a, b});
  if (s.draw.percent(30)) op.gemm.beta = s.draw.one_of({0.5F, -2.0F});
  s.emit(op, {a, b, s.parameter(draw_narrower(s.draw, result), Values::normal())});
}

void fused_matmul(LayerBuilder& s) {
  ops::microsoft::FusedMatMul op{s.draw.one_of({1.0F, 0.125F, 0.3F, -2.0F})};
  const size_t rank = s.rank(2, 4);
  const bool moves_batches = rank > 2 && s.draw.percent(40);
  for (auto* order : {&op.a, &op.b}) {
    order->moves_first_axis = moves_batches && s.draw.percent(65);
    order->is_transposed = s.draw.percent(45);
  }
  Shape proposal = s.extents(rank + 1, 30'000);
  const int64_t columns = proposal.back();
  proposal.pop_back();
  const OutputSlot a = s.data(proposal, Values::normal());
  const Shape rows = permuted(s.shape(a), op.a.permutation(rank));
  Shape b(rows.begin(), rows.end() - 2);
  if (!moves_batches && s.draw.percent(50)) b = draw_narrower(s.draw, b);
  b.insert(b.end(), {rows.back(), columns});
  s.emit(op, {a, s.operand(permuted(b, inverse(op.b.permutation(b.size()))), weights_for(rows.back()))});
}

// An epsilon shows only where the variance is near it.
struct NormalizedData {
  float epsilon;
  Values values;
};

NormalizedData draw_normalized_data(LayerBuilder& s, float usual_epsilon) {
  const float epsilon = s.draw.one_of({usual_epsilon, 1e-5F, 1e-6F, 1e-2F});
  const bool is_small = !s.is_in_graph() && s.draw.percent(30);
  return {epsilon, Values::normal(is_small ? std::sqrt(std::max(epsilon, 1e-6F)) : 1)};
}

// ONNX Runtime defines these layers only where there is something to normalize, so only the first axis may be empty.
Shape draw_rows(LayerBuilder& s, size_t rank, bool may_be_empty) {
  Shape shape = s.extents(rank, 4096);
  const bool is_empty = element_count(shape) == 0;
  std::ranges::replace(shape, 0, 1);
  if (is_empty && may_be_empty) shape[0] = 0;
  return shape;
}

void simplified_layer_normalization(LayerBuilder& s) {
  const auto [epsilon, values] = draw_normalized_data(s, 1e-5F);
  ops::microsoft::SimplifiedLayerNormalization op{.epsilon = epsilon};
  const size_t rank = s.rank(1, 4);
  if (s.draw.percent(35)) op.axis = s.draw.axis(rank);
  const OutputSlot x = s.data(draw_rows(s, rank, checked_axis(op.axis, rank) > 0), values);
  const Shape normalized(s.shape(x).begin() + static_cast<int64_t>(checked_axis(op.axis, rank)), s.shape(x).end());
  s.emit(op, {x, s.parameter(normalized, Values::magnitudes(0.5, 2))});
  if (s.draw.percent(60)) s.keep_first_result();
}

void skip_normalization(SkipNormalization op, LayerBuilder& s) {
  const auto [epsilon, values] = draw_normalized_data(s, 1e-12F);
  op.epsilon = epsilon;
  const OutputSlot x = s.data(draw_rows(s, s.draw.percent(80) ? 3 : 2, true), values);
  Shape skip = s.shape(x);
  const Shape row{skip.back()};
  if (skip.size() == 3 && s.draw.percent(25)) skip = with_leading_ones({skip[1], skip[2]}, s.draw.between(2, 3));
  LayerBuilder::Slots inputs{x, s.operand(skip, values), s.parameter(row, Values::magnitudes(0.5, 2))};
  const bool centres = op.function == SkipNormalization::Function::layer;
  if (centres) inputs.push_back(s.draw.percent(80) ? s.parameter(row, Values::normal()) : OutputSlot{});
  inputs.push_back(s.draw.percent(50) ? s.parameter(row, values) : OutputSlot{});
  std::vector<size_t> outputs{SkipNormalization::y};
  if (s.draw.percent(12)) {
    if (centres) outputs.push_back(SkipNormalization::mean);
    outputs.push_back(SkipNormalization::inverse_deviation);
  }
  if (s.draw.percent(50)) outputs.push_back(SkipNormalization::sum);
  s.emit_outputs(op, inputs, outputs);
}

// Ones, then zeros.
Samples draw_padding_mask(LayerBuilder& s, const Shape& tokens) {
  const Samples lengths = s.draft.sample({DType::i32, {tokens[0]}}, Values::whole(0, tokens[1]));
  Samples mask{Tensor({DType::i32, tokens}), Tensor({DType::i32, tokens})};
  for (size_t set = 0; set < mask.size(); ++set) {
    for (int64_t i = 0; i < mask[set].size(); ++i)
      mask[set].set_integer(i, i % tokens[1] < lengths[set].integer(i / tokens[1]) ? 1 : 0);
  }
  return mask;
}

void embed_layer_normalization(LayerBuilder& s) {
  using Op = ops::microsoft::EmbedLayerNormalization;
  const auto [epsilon, values] = draw_normalized_data(s, 1e-12F);
  const Ints extents = s.extents(3, 2048);
  const Shape tokens{extents[0], extents[1]};
  const int64_t hidden = std::max<int64_t>(extents[2], 2);
  LayerBuilder::Slots inputs(Op::position_ids + 1);
  const auto draw_lookup = [&, &values = values](size_t ids, size_t table, const Shape& shape, int64_t rows) {
    inputs[ids] = s.draft.feed(s.draft.sample({DType::i32, shape}, Values::whole(0, rows - 1)));
    inputs[table] = s.parameter(Shape{rows, hidden}, values);
  };
  draw_lookup(Op::word_ids, Op::words, tokens, s.draw.between(2, 11));
  if (s.draw.percent(65)) draw_lookup(Op::segment_ids, Op::segments, tokens, 2);
  const int64_t places = tokens[1] + s.draw.between(1, 3);
  if (s.draw.percent(30)) {
    draw_lookup(Op::position_ids, Op::places, s.draw.percent(50) ? tokens : Shape{1, tokens[1]}, places);
  } else {
    inputs[Op::places] = s.parameter(Shape{places, hidden}, values);
  }
  inputs[Op::gamma] = s.parameter(Shape{hidden}, Values::magnitudes(0.5, 2));
  inputs[Op::beta] = s.parameter(Shape{hidden}, Values::normal());
  if (s.draw.percent(65)) inputs[Op::mask] = s.draft.feed(draw_padding_mask(s, tokens));
  std::vector<size_t> outputs{Op::y};
  if (inputs[Op::mask]) outputs.push_back(Op::lengths);
  if (s.draw.percent(35)) outputs.push_back(Op::sum);
  s.emit_outputs(Op{epsilon, inputs[Op::mask] ? 1 : 0}, inputs, outputs);
}

}  // namespace

Generators microsoft_fused_generators() {
  Generators all{
      {.op = "FusedConv", .add_layer = fused_conv, .default_cases = 100},
      {.op = "FusedGemm", .add_layer = fused_gemm, .default_cases = 35},
      {.op = "FusedMatMul", .add_layer = fused_matmul, .default_cases = 40},
      {.op = "SimplifiedLayerNormalization", .add_layer = simplified_layer_normalization, .default_cases = 30},
      {"EmbedLayerNormalization", embed_layer_normalization, {DType::f32, DType::f16}, 30}};
  for (const ops::microsoft::Gelu& op : ops::microsoft::Gelu::family()) {
    const std::string_view key =
        op.function == ops::microsoft::Gelu::Function::exact ? "com.microsoft.Gelu" : op.schema().name;
    all.push_back({.op = key, .add_layer = [op](LayerBuilder& s) { fused_gelu(op, s); }, .default_cases = 20});
  }
  for (const SkipNormalization& op : SkipNormalization::family()) {
    all.push_back({.op = op.schema().name,
                   .add_layer = [op](LayerBuilder& s) { skip_normalization(op, s); },
                   .default_cases = 35});
  }
  return all;
}

}  // namespace assay
