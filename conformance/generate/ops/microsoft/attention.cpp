#include "engine/ops/microsoft/attention.h"

#include <algorithm>
#include <cmath>

#include "conformance/generate/ops/functions/attention_draws.h"
#include "conformance/generate/ops/microsoft/list.h"
#include "engine/ops/microsoft/decoder.h"

namespace assay {
namespace {

using ops::microsoft::GroupQueryAttention;
using ops::microsoft::MultiHeadAttention;

// The settings that make sense only with a mask are drawn with that.
ops::microsoft::HeadSettings draw_head_settings(LayerBuilder& s, const ops::AttentionSizes& size) {
  ops::microsoft::HeadSettings settings{size.query_heads};
  // Which keys a query may see is documented only where each has its own.
  settings.is_causal = size.queries == size.new_keys && s.draw.percent(35);
  settings.scale = draw_attention_scale(s).value_or(0);
  return settings;
}

// The first key always stays: the documents do not say how a row of padding and a causal mask combine.
OutputSlot draw_key_mask(LayerBuilder& s, const ops::AttentionSizes& size, ops::microsoft::HeadSettings& settings,
                         bool may_have_starts) {
  if (s.draw.percent(50) || size.keys() < 2) return {};
  if (s.draw.percent(25)) settings.padding_score = s.draw.one_of({-1000.0F, -3.0F});
  const size_t kind = s.draw.weighted({30, 45, 25, may_have_starts && !settings.is_causal ? 20 : 0});
  if (kind == 0) return s.parameter(TensorType{DType::i32, {size.batch}}, Values::whole(1, size.keys()));
  if (kind == 3) {
    Samples bounds = s.draft.sample({DType::i32, {2 * size.batch}}, Values::whole(0, size.keys() / 2 - 1));
    for (Tensor& tensor : bounds) {
      for (int64_t i = 0; i < size.batch; ++i) tensor.set_integer(i, size.keys() - tensor.integer(i));
    }
    return s.parameter(bounds);
  }
  const Shape shape = kind == 1 ? Shape{size.batch, size.keys()} : Shape{size.batch, size.queries, size.keys()};
  Samples flags = s.draft.sample({DType::i32, shape}, Values::whole(0, 1));
  for (Tensor& tensor : flags) {
    for (int64_t i = 0; i < tensor.size(); i += size.keys()) tensor.set_integer(i, 1);
  }
  return s.parameter(flags);
}

OutputSlot draw_score_bias(LayerBuilder& s, const ops::AttentionSizes& size) {
  return s.draw.percent(25) ? s.parameter(draw_bias_shape(s.draw, size), Values::normal()) : OutputSlot{};
}

void projected_attention(LayerBuilder& s) {
  using Op = ops::microsoft::Attention;
  AttentionForm form{.has_past = s.draw.percent(30), .is_self_attention = true};
  form.has_one_head_size = form.has_past;
  ops::AttentionSizes size = draw_attention_sizes(s, form);
  const OutputSlot x = s.data({size.batch, size.queries, s.draw.between(1, 12)}, Values::normal());
  const Shape shape = s.shape(x);
  size.batch = shape[0];
  size.queries = size.new_keys = shape[1];
  Op op{draw_head_settings(s, size)};
  const Ints hidden{size.query_heads * size.head_size, size.query_heads * size.head_size,
                    size.query_heads * size.value_size};
  if (hidden[0] != hidden[2] || s.draw.percent(20)) op.hidden_sizes = hidden;
  const int64_t columns = 2 * hidden[0] + hidden[2];
  LayerBuilder::Slots inputs{
      x,
      s.parameter(Shape{shape[2], columns}, Values::normal(1 / std::sqrt(static_cast<double>(shape[2])))),
      s.draw.percent(90) ? s.parameter(Shape{columns}, Values::normal(0.5)) : OutputSlot{},
      draw_key_mask(s, size, op.settings, true),
      {},
      {}};
  if (!form.has_past) {
    inputs[Op::score_bias] = draw_score_bias(s, size);
    return s.emit_outputs(op, inputs, {Op::y});
  }
  inputs[Op::past] =
      s.parameter(Shape{2, size.batch, size.key_heads, size.past_keys, size.head_size}, Values::normal());
  s.emit_outputs(op, inputs, {Op::y, Op::present});
}

void multi_head_attention(LayerBuilder& s) {
  using Op = MultiHeadAttention;
  const auto layout = static_cast<Op::Form>(s.draw.weighted({78, 14, 4, s.is_in_graph() ? 0 : 4}));
  AttentionForm form{.has_past = layout == Op::Form::separate && s.draw.percent(35)};
  form.is_self_attention = form.has_past || layout == Op::Form::packed_qkv;
  form.has_one_head_size = form.has_past || layout != Op::Form::separate;
  ops::AttentionSizes size = draw_attention_sizes(s, form);
  const auto operand = [&](const Shape& shape) { return s.operand(shape, Values::normal()); };
  LayerBuilder::Slots inputs(Op::past_value + 1);
  inputs[Op::query] = layout == Op::Form::packed_qkv
                          ? s.data({size.batch, size.queries, size.query_heads, 3, size.head_size}, Values::normal())
                          : draw_queries(s, size, form, false);
  const int64_t heads = size.query_heads;
  if (layout == Op::Form::packed_kv) {
    inputs[Op::key] = operand({size.batch, size.new_keys, heads, 2, size.head_size});
  } else if (layout != Op::Form::packed_qkv) {
    const bool is_split = layout == Op::Form::split_heads;
    inputs[Op::key] =
        operand(is_split ? size.key_cache(size.new_keys) : Shape{size.batch, size.new_keys, heads * size.head_size});
    inputs[Op::value] =
        operand(is_split ? size.value_cache(size.new_keys) : Shape{size.batch, size.new_keys, heads * size.value_size});
  }
  Op op{draw_head_settings(s, size)};
  if (layout == Op::Form::separate && s.draw.percent(40)) {
    inputs[Op::bias] = s.parameter(Shape{heads * (2 * size.head_size + size.value_size)}, Values::normal(0.5));
  }
  // A mask or a bias keeps many kernels off their flash path.
  if (s.size != SizeClass::large || s.draw.percent(40)) {
    inputs[Op::mask] = draw_key_mask(s, size, op.settings, false);
    inputs[Op::score_bias] = draw_score_bias(s, size);
  }
  if (!form.has_past) return s.emit_outputs(op, inputs, {Op::y});
  inputs[Op::past_key] = s.parameter(size.key_cache(size.past_keys), Values::normal());
  inputs[Op::past_value] = s.parameter(size.value_cache(size.past_keys), Values::normal());
  s.emit_outputs(op, inputs, {Op::y, Op::present_key, Op::present_value});
}

class GroupQueryLayer {
 public:
  using Op = GroupQueryAttention;

  explicit GroupQueryLayer(LayerBuilder& s) : s_(s) {
    op_.rotates = s.draw.percent(45);
    // Kernels take heads in whole vectors.
    const AttentionForm form{s.draw.percent(65), s.draw.percent(65), true, true, op_.rotates ? 16 : 8};
    size_ = draw_attention_sizes(s, form);
    // Several new tokens after a past are for one sequence at a time.
    if (size_.past_keys > 0 && size_.queries > 1) size_.batch = 1;
    op_.query_heads = size_.query_heads;
    op_.key_heads = size_.key_heads;
    draw_attributes();
    draw_tokens(size_.queries);
    // A buffer has room to spare, which holds stale numbers.
    const bool is_buffer = form.has_past && !s.is_in_graph() && s.draw.percent(35);
    const int64_t capacity = is_buffer ? size_.keys() + s.draw.between(0, size_.keys() / 11) : size_.past_keys;
    for (const size_t past : {Op::past_key, Op::past_value}) {
      if (form.has_past) inputs_[past] = s.parameter(size_.key_cache(capacity), Values::normal());
    }
    if (op_.rotates) {
      const int64_t pairs = s.draw.percent(25) ? 8 * s.draw.between(1, size_.head_size / 16) : size_.head_size / 2;
      const AngleTables angles = draw_angle_tables(s, {std::max(capacity, size_.keys()) + 3, pairs});
      inputs_[Op::cos] = angles.cos;
      inputs_[Op::sin] = angles.sin;
    }
    if (s.draw.percent(15)) inputs_[Op::sinks] = s.parameter(Shape{op_.query_heads}, Values::normal(2));
  }

  void emit() {
    // In a graph the cache is fed back, to one or two steps of one token.
    for (int64_t steps = s_.is_in_graph() ? s_.draw.between(0, 2) : 0; steps > 0; --steps) {
      emit_step(false);
      inputs_[Op::past_key] = {s_.results().back().layer, Op::present_key};
      inputs_[Op::past_value] = {s_.results().back().layer, Op::present_value};
      size_.past_keys = size_.keys();
      size_.queries = size_.new_keys = 1;
      draw_tokens(1);
    }
    if (s_.draw.percent(20)) inputs_[Op::score_bias] = s_.parameter(draw_bias_shape(s_.draw, size_), Values::normal());
    if (op_.rotates && size_.past_keys > 0 && s_.draw.percent(25)) {
      inputs_[Op::positions] =
          s_.parameter(TensorType{DType::i64, {size_.batch, size_.queries}}, Values::whole(0, size_.keys() - 1));
    }
    emit_step(!s_.is_in_graph() && size_.batch > 1 && size_.past_keys > 0 && s_.draw.percent(60));
  }

 private:
  void draw_attributes() {
    op_.is_causal = !s_.draw.percent(8);
    op_.scale = draw_attention_scale(s_).value_or(0);
    op_.softcap = draw_softcap(s_);
    if (op_.is_causal && s_.draw.percent(25)) op_.window = s_.draw.one_of({1, 2, 3, 17, 100});
    op_.is_interleaved = op_.rotates && s_.draw.percent(45);
    if (s_.draw.percent(12)) op_.smooth_softmax = 1;
  }

  void draw_tokens(int64_t count) {
    const auto tokens = [&](int64_t heads) { return Shape{size_.batch, count, heads * size_.head_size}; };
    const bool is_packed = s_.draw.percent(25);
    const Values queries = Values::normal(s_.is_in_graph() || s_.dtype != DType::f32 ? 1 : s_.draw.one_of({1, 1, 3}));
    inputs_[Op::query] = s_.draft.feed(
        s_.draft.sample({s_.dtype, tokens(op_.query_heads + (is_packed ? 2 * op_.key_heads : 0))}, queries));
    for (const size_t input : {Op::key, Op::value}) {
      inputs_[input] = is_packed ? OutputSlot{} : s_.operand(tokens(op_.key_heads), Values::normal());
    }
  }

  // The first item of a ragged batch is the longest. Few rows are unused, since nothing is proved of those.
  void emit_step(bool is_ragged) {
    int64_t last = size_.keys() - 1;
    const int64_t padding = size_.queries / 11;
    if (!s_.is_in_graph() && op_.is_causal && size_.past_keys > 0 && !inputs_[Op::positions] &&
        s_.draw.percent(padding > 0 ? 60 : 10)) {
      const int64_t count = size_.queries - padding;
      inputs_[Op::query_lengths] = s_.parameter(TensorType{DType::i32, {size_.batch}}, Values::whole(count, count));
      last -= padding;
    }
    const int64_t least = is_ragged ? last - std::max<int64_t>(1, last / 8) : last;
    Samples lengths = s_.draft.sample({DType::i32, {size_.batch}}, Values::whole(least, last));
    for (Tensor& tensor : lengths) {
      if (tensor.size() > 0) tensor.set_integer(0, last);
    }
    inputs_[Op::last_positions] = s_.draft.feed(lengths);
    const Tensor total = Tensor::of_integers({DType::i32, {}}, {size_.keys()});
    inputs_[Op::total_length] = s_.draw.percent(50) ? s_.draft.constant(total) : s_.draft.feed({total, total}, true);
    s_.emit_outputs(op_, inputs_, {Op::y, Op::present_key, Op::present_value});
  }

  LayerBuilder& s_;
  Op op_;
  ops::AttentionSizes size_;
  LayerBuilder::Slots inputs_ = LayerBuilder::Slots(Op::query_lengths + 1);
};

void offset_rotary_embedding(LayerBuilder& s) {
  ops::microsoft::RotaryEmbedding op{.is_interleaved = s.draw.percent(45)};
  const bool is_split = s.draw.percent(45);
  const Ints extents = s.extents(4, 2048);
  ops::AttentionSizes size{extents[0], std::max<int64_t>(extents[1], 1),    1, extents[2], 0,
                           0,          2 * std::max<int64_t>(extents[3], 1)};
  const OutputSlot x = draw_queries(s, size, {.head_step = 2}, is_split);
  if (s.draw.percent(35)) op.rotated = 2 * s.draw.between(1, size.head_size / 2);
  if (op.rotated > 0 || s.draw.percent(30)) op.heads = size.query_heads;
  const int64_t spare = s.draw.between(1, 9);
  const AngleTables angles =
      draw_angle_tables(s, {size.queries + spare, (op.rotated > 0 ? op.rotated : size.head_size) / 2});
  const OutputSlot positions = s.draw.percent(35) ? s.parameter(TensorType{DType::i64, {1}}, Values::whole(0, spare))
                                                  : s.parameter(TensorType{DType::i64, {size.batch, size.queries}},
                                                                Values::whole(0, size.queries + spare - 1));
  s.emit(op, {x, positions, angles.cos, angles.sin});
}

}  // namespace

Generators microsoft_attention_generators() {
  return {{.op = "com.microsoft.Attention", .add_layer = projected_attention, .default_cases = 50},
          {.op = "MultiHeadAttention", .add_layer = multi_head_attention, .default_cases = 60},
          {.op = "GroupQueryAttention",
           .add_layer = [](LayerBuilder& s) { GroupQueryLayer(s).emit(); },
           .default_cases = 100},
          {.op = "com.microsoft.RotaryEmbedding", .add_layer = offset_rotary_embedding, .default_cases = 35}};
}

}  // namespace assay
