#include "engine/ops/functions/attention.h"

#include <algorithm>
#include <limits>

#include "conformance/generate/lengths.h"
#include "conformance/generate/ops/functions/attention_draws.h"
#include "conformance/generate/ops/functions/list.h"
#include "engine/tensor/float_range.h"

namespace assay {
namespace {

using ops::Attention;

// Booleans, numbers to add, or zeros with -inf or the lowest float for the keys that are hidden.
OutputSlot draw_attention_mask(LayerBuilder& s, const ops::AttentionSizes& size, int64_t keys) {
  Shape shape = draw_bias_shape(s.draw, size);
  shape.back() = keys;
  if (s.draw.percent(15)) shape[2] = 1;
  shape.erase(shape.begin(), shape.begin() + static_cast<int64_t>(s.draw.weighted({50, 15, 32, 3})));
  const size_t kind = s.draw.weighted({35, 30, 25, 10});
  if (kind == 1) return s.parameter(shape, Values::normal());

  // A whole first tile that is hidden leaves a flash kernel with a maximum of -inf.
  const int64_t hidden_keys = s.draw.percent(30) ? s.draw.between(0, keys * 3 / 4) : 0;
  const double hidden = kind == 2 ? -std::numeric_limits<double>::infinity() : -highest_float(s.dtype);
  const Samples chances = s.draft.sample({DType::f32, shape}, Values::uniform(0, 1));
  Samples mask = s.draft.sample({kind == 0 ? DType::boolean : s.dtype, shape}, Values::whole(0, 0));
  for (size_t set = 0; set < mask.size(); ++set) {
    for (int64_t i = 0; i < mask[set].size(); ++i) {
      // The lowest float swallows the scores, so a row of nothing else would be judged on rounding alone.
      const bool is_seen = (i % keys >= hidden_keys && chances[set].real(i) > 0.3) || (kind == 3 && i % keys == 0);
      mask[set].set_real(i, kind == 0 ? static_cast<double>(is_seen) : is_seen ? 0 : hidden);
    }
  }
  return s.parameter(mask);
}

Attention draw_attention_attributes(LayerBuilder& s) {
  Attention op{.is_causal = s.draw.percent(45)};
  op.scale = draw_attention_scale(s);
  op.softcap = draw_softcap(s);
  if (s.draw.percent(10)) op.softmax_precision = onnx_code(s.draw.one_of({s.dtype, DType::f32}));
  if (s.takes_newest_form(20)) {
    op.left_window = s.draw.one_of({-1, 0, 1, 2, 3, 17, 100});
    if (!op.is_causal) op.right_window = s.draw.one_of({-1, 0, 1, 2, 20});
  }
  return op;
}

class AttentionLayer {
 public:
  explicit AttentionLayer(LayerBuilder& s) : s_(s), op_(draw_attention_attributes(s)), is_split_(s.draw.percent(60)) {
    const size_t cache = s.draw.weighted({45, 35, 20});
    AttentionForm form{.has_past = cache == 1};
    form.groups_heads = s.draw.percent(45);
    form.is_self_attention = cache == 1 && s.draw.percent(85);
    size_ = draw_attention_sizes(s, form);
    inputs_[Attention::q] = draw_queries(s, size_, form, is_split_);
    if (!is_split_) {
      op_.query_heads = size_.query_heads;
      op_.key_heads = size_.key_heads;
    }
    if (form.has_past) draw_past();
    if (cache == 2) size_.new_keys += s.draw.percent(70) ? size_.queries : 0;
    inputs_[Attention::k] = tokens(size_.key_heads, size_.new_keys, size_.head_size);
    inputs_[Attention::v] = tokens(size_.key_heads, size_.new_keys, size_.value_size);

    int64_t masked_keys = size_.keys();
    if (cache == 2) {
      if (masked_keys > 2 && s.draw.percent(30)) masked_keys = s.draw.between(2, masked_keys);
      inputs_[Attention::lengths] = s.parameter(draw_lengths(s, DType::i64, size_.batch, masked_keys));
    }
    if (s.draw.percent(55)) inputs_[Attention::mask] = draw_attention_mask(s, size_, masked_keys);
  }

  void emit() {
    std::vector<size_t> outputs{Attention::y};
    if (inputs_[Attention::past_key]) outputs.insert(outputs.end(), {Attention::present_key, Attention::present_value});
    // A kernel that must give the scores cannot be a flash kernel. In a graph, masked scores would poison later layers.
    if (!s_.is_in_graph() && s_.draw.percent(s_.size == SizeClass::large ? 5 : 25)) {
      outputs.push_back(Attention::scores);
      op_.scores_mode = s_.draw.between(0, 3);
    }
    s_.emit_outputs(op_, inputs_, outputs);
  }

 private:
  OutputSlot tokens(int64_t heads, int64_t count, int64_t head_size) const {
    return s_.operand(
        is_split_ ? Shape{size_.batch, heads, count, head_size} : Shape{size_.batch, count, heads * head_size},
        Values::normal());
  }

  // In a graph the cache comes from one or two earlier steps.
  void draw_past() {
    inputs_[Attention::past_key] = s_.parameter(size_.key_cache(size_.past_keys), Values::normal());
    inputs_[Attention::past_value] = s_.parameter(size_.value_cache(size_.past_keys), Values::normal());
    for (int64_t steps = s_.is_in_graph() ? s_.draw.between(1, 2) : 0; steps > 0; --steps) {
      const int64_t count = s_.draw.between(1, 3);
      LayerBuilder::Slots step = inputs_;
      step[Attention::q] = tokens(size_.query_heads, count, size_.head_size);
      step[Attention::k] = tokens(size_.key_heads, count, size_.head_size);
      step[Attention::v] = tokens(size_.key_heads, count, size_.value_size);
      s_.emit_outputs(op_, step, {Attention::y});
      inputs_[Attention::past_key] = {s_.results().back().layer, Attention::present_key};
      inputs_[Attention::past_value] = {s_.results().back().layer, Attention::present_value};
      size_.past_keys += count;
    }
  }

  LayerBuilder& s_;
  Attention op_;
  bool is_split_;
  ops::AttentionSizes size_;
  LayerBuilder::Slots inputs_ = LayerBuilder::Slots(Attention::lengths + 1);
};

void rotary_embedding(LayerBuilder& s) {
  ops::RotaryEmbedding op{.is_interleaved = s.draw.percent(45)};
  const bool is_split = s.draw.percent(55);
  const Ints extents = s.extents(4, 2048);
  const AttentionForm form{.head_step = 2};
  ops::AttentionSizes size{extents[0], std::max<int64_t>(extents[1], 1),    1, extents[2], 0,
                           0,          2 * std::max<int64_t>(extents[3], 1)};
  const OutputSlot x = draw_queries(s, size, form, is_split);
  if (!is_split) op.heads = size.query_heads;
  if (s.draw.percent(40)) {
    op.rotated = 2 * s.draw.between(1, size.head_size / 2);
    op.heads = size.query_heads;
  }
  const int64_t pairs = (op.rotated > 0 ? op.rotated : size.head_size) / 2;
  if (s.draw.percent(30)) {
    const AngleTables angles = draw_angle_tables(s, {size.batch, size.queries, pairs});
    return s.emit(op, {x, angles.cos, angles.sin});
  }
  const int64_t rows = size.queries + s.draw.between(1, 9);
  const AngleTables angles = draw_angle_tables(s, {rows, pairs});
  s.emit(op, {x, angles.cos, angles.sin,
              s.parameter(TensorType{DType::i64, {size.batch, size.queries}}, Values::whole(0, rows - 1))});
}

void tensor_scatter(LayerBuilder& s) {
  ops::TensorScatter op{.mode = static_cast<ops::TensorScatter::Mode>(s.draw.weighted({60, 40}))};
  const size_t rank = s.rank(2, 5);
  const OutputSlot cache = s.data(s.extents(rank), s.bits());
  if (rank == 2 || s.draw.percent(50))
    op.axis = s.draw.spelling_of(s.draw.between(1, static_cast<int64_t>(rank) - 1), rank);
  Shape shape = s.shape(cache);
  int64_t& count = shape[checked_axis(op.axis, rank)];
  const int64_t capacity = count;
  count = std::min(capacity, s.draw.percent(35) ? 1 : s.draw.between(1, std::max<int64_t>(capacity, 1)));
  const Values starts = Values::whole(0, op.mode == ops::TensorScatter::Mode::linear ? capacity - count : 2 * capacity);
  s.emit(op, {cache, s.operand(shape, s.bits()),
              s.draw.percent(85) ? s.parameter(TensorType{DType::i64, {shape[0]}}, starts) : OutputSlot{}});
}

}  // namespace

Generators attention_generators() {
  return {{.op = "Attention", .add_layer = [](LayerBuilder& s) { AttentionLayer(s).emit(); }, .default_cases = 120},
          {.op = "RotaryEmbedding", .add_layer = rotary_embedding, .default_cases = 50},
          {.op = "TensorScatter", .add_layer = tensor_scatter, .default_cases = 50}};
}

}  // namespace assay
