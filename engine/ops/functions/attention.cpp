#include "engine/ops/functions/attention.h"

#include <limits>

#include "engine/op/opset_nodes.h"
#include "engine/op/type_codes.h"
#include "engine/ops/reverse_sequence.h"

namespace assay::ops {
namespace {

constexpr Rule one_cache{"one_cache", "nonpad_kv_seqlen is not given together with past keys"};
constexpr Rule window_range{"window_range", "A window size is -1 or more"};
constexpr Rule sequence_axis{"sequence_axis", "The axis is not that of the batch"};
constexpr Rule update_fits{"update_shape", "The update has the cache's shape, but may be shorter on the axis"};
constexpr Rule starts_shape{"starts_shape", "There is one write index for each batch item"};
constexpr Rule write_range{"write_range", "In linear mode the update lies within the cache"};

constexpr std::array<std::string_view, 2> write_mode_names{"linear", "circular"};

std::optional<std::string> describe_external_cache(const KnownLayer& layer) {
  if (layer.has(Attention::lengths)) return " with nonpad_kv_seqlen";
  const Shape* mask = layer.shape(Attention::mask);
  if (mask == nullptr || mask->back() == layer.op.as<Attention>()->sizes(*layer.operands).keys()) return std::nullopt;
  return " with a mask that is shorter than the keys";
}

void require_fitting_mask(const Shape& mask, const Shape& scores) {
  require_rank("attn_mask", mask, 1, 4);
  Shape padded = mask;
  padded.back() = std::max(mask.back(), scores.back());
  if (padded.back() == scores.back() && broadcast(padded, scores) == scores) return;
  throw violation_of(mask_shape, "attn_mask has shape {}, and the scores have {}", mask, scores)
      .expecting(ExpectedOperand::shape(Attention::mask, mask, Shape(scores.end() - std::ssize(mask), scores.end())));
}

AttentionSizes sizes_of_packed_heads(const Attention& op, const Operands& inputs) {
  const Shape& q = inputs.shape(Attention::q);
  AttentionSizes size{q[0], op.query_heads.value_or(0), op.key_heads.value_or(0), q[1], inputs.shape(Attention::k)[1]};
  size.head_size = checked_head_size("Q", q[2], size.query_heads);
  size.value_size = checked_head_size("V", inputs.shape(Attention::v)[2], size.key_heads);
  require_shape("K", inputs, Attention::k, {size.batch, size.new_keys, checked_mul(size.key_heads, size.head_size)},
                key_value_shape);
  require_shape("V", inputs, Attention::v, {size.batch, size.new_keys, size.key_heads * size.value_size},
                key_value_shape);
  return size;
}

AttentionSizes sizes_of_split_heads(const Attention& op, const Operands& inputs) {
  const Shape& q = inputs.shape(Attention::q);
  const Shape& k = inputs.shape(Attention::k);
  const AttentionSizes size{q[0], q[1], k[1], q[2], k[2], 0, q[3], inputs.shape(Attention::v)[3]};
  require(op.query_heads.value_or(q[1]) == q[1] && op.key_heads.value_or(k[1]) == k[1],
          heads_divide.open_because("Before opset 25, ONNX does not say what the head counts mean at rank 4"),
          "the head counts differ from the {} and {} heads of Q and K", q[1], k[1]);
  require_shape("K", inputs, Attention::k, size.key_cache(size.new_keys), key_value_shape);
  require_shape("V", inputs, Attention::v, size.value_cache(size.new_keys), key_value_shape);
  return size;
}

}  // namespace

const Schema& Attention::schema() const {
  static const Schema schema{
      .name = "Attention",
      .rule_prefix = "attention",
      .oldest_opset = 23,
      .inputs = {{"Q", dtypes::floats},
                 {"K"},
                 {"V", dtypes::floats},
                 Port{"attn_mask", dtypes::numbers | DTypeSet{DType::boolean}}.optional(),
                 Port{"past_key"}.optional(),
                 Port{"past_value", {}, v}.optional(),
                 Port{"nonpad_kv_seqlen", {DType::i64}}.optional().checked()},
      .outputs = {{"Y"},
                  Port{"present_key"}.optional(),
                  Port{"present_value"}.optional(),
                  Port{"qk_matmul_output"}.optional()},
      .rules = {rules::rank, heads_divide, key_value_shape, past_pair, past_shape, mask_shape, one_cache, window_range,
                lengths_shape, lengths_range.open_because("ONNX gives nonpad_kv_seqlen no range"),
                rules::size_overflow},
      .history = {{24, history::NewForm{describe_external_cache}},
                  {25, history::NewAttribute{"left_window_size"}},
                  {25, history::NewAttribute{"right_window_size"}}}};
  return schema;
}

void Attention::fields(Fields& f) {
  f("is_causal", is_causal);
  f("q_num_heads", query_heads);
  f("kv_num_heads", key_heads);
  f("scale", scale);
  f("softcap", softcap);
  f({"softmax_precision", Role::dtype}, softmax_precision);
  f("qk_matmul_output_mode", scores_mode);
  f("left_window_size", left_window);
  f("right_window_size", right_window);
}

AttentionSizes Attention::sizes(const Operands& inputs) const {
  require_rank("Q", inputs.shape(q), 3, 4);
  require_rank("K", inputs.shape(k), inputs.rank(q), inputs.rank(q));
  require_rank("V", inputs.shape(v), inputs.rank(q), inputs.rank(q));
  AttentionSizes size =
      inputs.rank(q) == 3 ? sizes_of_packed_heads(*this, inputs) : sizes_of_split_heads(*this, inputs);
  require(size.key_heads >= 1 && size.query_heads % size.key_heads == 0, heads_divide,
          "{} query heads cannot share {} heads of keys", size.query_heads, size.key_heads);
  size.past_keys = checked_past_length(inputs, past_key, size);
  return size;
}

TensorTypes Attention::infer(const Operands& inputs) const {
  require(scores_mode >= 0 && scores_mode <= 3, rules::attribute, "qk_matmul_output_mode is {}", scores_mode);
  require(!softmax_precision || dtypes::floats.contains(attribute_dtype("softmax_precision", *softmax_precision)),
          rules::attribute, "softmax_precision is no float type");
  require(left_window >= -1 && right_window >= -1, window_range, "the window sizes are {} and {}", left_window,
          right_window);
  const AttentionSizes size = sizes(inputs);
  if (inputs.has(mask)) require_fitting_mask(inputs.shape(mask), size.scores());
  if (inputs.has(lengths)) {
    require(!inputs.has(past_key), one_cache, "nonpad_kv_seqlen and past_key are both given");
    require_shape("nonpad_kv_seqlen", inputs, lengths, {size.batch}, lengths_shape);
  }
  const Shape result = inputs.rank(q) == 4
                           ? Shape{size.batch, size.query_heads, size.queries, size.value_size}
                           : Shape{size.batch, size.queries, checked_mul(size.query_heads, size.value_size)};
  return {{inputs.dtype(q), result},
          {inputs.dtype(k), size.key_cache(size.keys())},
          {inputs.dtype(v), size.value_cache(size.keys())},
          {inputs.dtype(q), size.scores()}};
}

void Attention::check_values(const Operands& inputs) const {
  require_elements_within("nonpad_kv_seqlen", inputs, lengths, 0, sizes(inputs).keys(), lengths_range);
}

NodeBuilder::Slots Attention::expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const AttentionSizes size = sizes(node.inputs);
  const bool is_packed = node.inputs.rank(q) == 3;
  const auto by_head = [&](size_t input, int64_t heads) {
    return is_packed ? split_heads(parts, inputs[input], heads) : inputs[input];
  };
  DotProductAttention attention{.q = by_head(q, size.query_heads),
                                .k = parts.concat({inputs[past_key], by_head(k, size.key_heads)}, 2),
                                .v = parts.concat({inputs[past_value], by_head(v, size.key_heads)}, 2),
                                .scale = scale,
                                .softcap = softcap};
  if (softmax_precision) attention.softmax_dtype = dtype_from_onnx(*softmax_precision);

  KeyWindow window{.left = left_window, .right = is_causal ? 0 : right_window};
  if (inputs[lengths]) window.length = parts.reshape(inputs[lengths], {size.batch, 1, 1, 1});
  window.offset = window.length ? parts.sub(window.length, parts.integer(size.queries)) : parts.integer(size.past_keys);
  attention.visible = visible_keys(parts, window, size.queries, size.keys());
  if (inputs[mask]) {
    const size_t last = node.inputs.rank(mask) - 1;
    const DType dtype = node.inputs.dtype(q);
    if (node.inputs.dtype(mask) == DType::boolean) {
      attention.visible = parts.both(attention.visible, parts.pad_to(inputs[mask], last, size.keys()));
    } else {
      attention.bias = parts.pad_to(parts.cast(inputs[mask], dtype), last, size.keys(),
                                    parts.number(dtype, -std::numeric_limits<double>::infinity()));
    }
  }

  const DotProductAttention::Stages stages = attention.add_to(parts);
  return {is_packed ? merge_heads(parts, stages.y) : stages.y, attention.k, attention.v,
          std::array{stages.scores, stages.capped, stages.biased, stages.weights}.at(scores_mode)};
}

const Schema& RotaryEmbedding::schema() const {
  static const Schema schema{
      .name = "RotaryEmbedding",
      .rule_prefix = "rotary_embedding",
      .oldest_opset = 23,
      .inputs = {{"X", {DType::f32, DType::f16, DType::bf16}},
                 {"cos_cache"},
                 {"sin_cache"},
                 Port{"position_ids", {DType::i64}}.optional().checked()},
      .outputs = {{"Y"}},
      .rules = {rules::rank, heads_divide, rotary_size, cache_shape, positions_shape, position_range}};
  return schema;
}

void RotaryEmbedding::fields(Fields& f) {
  f("interleaved", is_interleaved);
  f("num_heads", heads);
  f("rotary_embedding_dim", rotated);
}

TensorTypes RotaryEmbedding::infer(const Operands& inputs) const {
  const Shape& shape = inputs.shape(x);
  require_rank("X", shape, 3, 4);
  const int64_t head_size = shape.size() == 4 ? shape[3] : checked_head_size("X", shape[2], heads.value_or(0));
  const int64_t count = rotated == 0 ? head_size : rotated;
  require(count >= 0 && count <= head_size && count % 2 == 0, rotary_size,
          "{} of a head's {} elements are to be rotated", count, head_size);
  const int64_t tokens = shape.end()[-2];
  Shape angles{shape[0], tokens, count / 2};
  if (inputs.has(positions)) {
    require_shape("position_ids", inputs, positions, {shape[0], tokens}, positions_shape);
    require_rank("cos_cache", inputs.shape(cos), 2, 2);
    angles = {inputs.shape(cos)[0], count / 2};
  }
  require_shape("cos_cache", inputs, cos, angles, cache_shape);
  require_shape("sin_cache", inputs, sin, angles, cache_shape);
  return {inputs.type(x)};
}

void RotaryEmbedding::check_values(const Operands& inputs) const {
  require_elements_within("position_ids", inputs, positions, 0, inputs.shape(cos)[0] - 1, position_range);
}

NodeBuilder::Slots RotaryEmbedding::expand(NodeBuilder& builder, const Node& node,
                                           const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const auto by_token = [&](size_t cache) {
    return inputs[positions] ? parts.gather(inputs[cache], inputs[positions]) : inputs[cache];
  };
  const Rotation rotation{by_token(cos), by_token(sin), is_interleaved};
  const Shape& shape = node.inputs.shape(x);
  if (shape.size() == 4) return {rotation.apply(parts, inputs[x], 1)};
  const OutputSlot by_head = parts.reshape(inputs[x], {shape[0], shape[1], heads.value(), shape[2] / heads.value()});
  return {parts.reshape(rotation.apply(parts, by_head, 2), shape)};
}

const Schema& TensorScatter::schema() const {
  static const Schema schema{
      .name = "TensorScatter",
      .rule_prefix = "tensor_scatter",
      .oldest_opset = 24,
      .inputs = {{"past_cache", dtypes::all}, {"update"}, Port{"write_indices", {DType::i64}}.optional().checked()},
      .outputs = {{"present_cache"}},
      .rules = {rules::axis_range, sequence_axis, update_fits, starts_shape, write_range}};
  return schema;
}

void TensorScatter::fields(Fields& f) {
  f({"axis", Role::axis}, axis);
  f("mode", mode, write_mode_names);
}

TensorTypes TensorScatter::infer(const Operands& inputs) const {
  Shape fitting = inputs.shape(cache);
  const size_t along = checked_axis(axis, fitting.size());
  require(along != 0, sequence_axis, "axis {} is that of the batch", axis);
  if (along < inputs.rank(update)) fitting[along] = std::min(fitting[along], inputs.shape(update)[along]);
  require_shape("update", inputs, update, fitting, update_fits);
  if (inputs.has(starts)) require_shape("write_indices", inputs, starts, {fitting[0]}, starts_shape);
  return {inputs.type(cache)};
}

void TensorScatter::check_values(const Operands& inputs) const {
  if (mode == Mode::circular) return;
  const size_t along = checked_axis(axis, inputs.rank(cache));
  require_elements_within("write_indices", inputs, starts, 0, inputs.shape(cache)[along] - inputs.shape(update)[along],
                          write_range);
}

NodeBuilder::Slots TensorScatter::expand(NodeBuilder& builder, const Node& node,
                                         const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const Shape& shape = node.inputs.shape(cache);
  const size_t along = checked_axis(axis, shape.size());
  const int64_t count = node.inputs.shape(update)[along];
  const auto wrapped = [&](OutputSlot at) {
    return mode == Mode::circular ? parts.mod(at, parts.integer(shape[along])) : at;
  };
  OutputSlot positions = parts.reshape(parts.iota(count), {1, count});
  if (inputs[starts]) positions = wrapped(parts.add(positions, wrapped(parts.reshape(inputs[starts], {shape[0], 1}))));
  return {write_rows(parts, inputs[cache], inputs[update], along, positions)};
}

}  // namespace assay::ops
