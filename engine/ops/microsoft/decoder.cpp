#include "engine/ops/microsoft/decoder.h"

#include "engine/ops/microsoft/domain.h"
#include "engine/ops/reverse_sequence.h"
#include "engine/ops/shaping.h"

namespace assay::ops::microsoft {
namespace {

using Gqa = GroupQueryAttention;

constexpr Rule total_range{"total_range", "total_sequence_length is positive, and counts the new tokens"};
constexpr Rule cache_lengths{"lengths_range",
                             "Each length lies within the total, and the past buffer holds what is cached"};
constexpr Rule head_multiple{"head_multiple", "A head's size is a multiple of 8, or of 16 if it is rotated"};
constexpr Rule one_sequence{"one_sequence", "Without query_seqlens, several tokens follow a past only in a batch of 1"};
constexpr Rule local_window{"window_range", "local_window_size is -1, or positive with a causal mask",
                            OpenRule{"No other number below 1 has a documented meaning"}};
constexpr Rule positions_fit = positions_shape.open_because("ONNX Runtime ignores further columns");

void read_group_query_attention(ImportedNode& node) {
  refuse_other_than(node, "sliding_window_cache", int64_t{0});
  refuse_other_than(node, "qk_output", int64_t{0});
  refuse_other_than(node, "k_quant_type", std::string("NONE"));
  refuse_other_than(node, "v_quant_type", std::string("NONE"));
  refuse_inputs(node, {Gqa::key_scale, Gqa::value_scale, Gqa::query_norm, Gqa::key_norm});
  // These act only on what has been refused.
  for (const char* unused : {"kv_cache_bit_width", "qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon"}) {
    node.attributes.erase(unused);
  }
  if (node.output_count == 4) node.output_count = 3;
}

void read_rotary_embedding(ImportedNode& node) {
  refuse_other_than(node, "is_packed_batching", int64_t{0});
  refuse_other_than(node, "scale", 1.0F);
}

int64_t total_of(const Operands& inputs) { return inputs.value(Gqa::total_length).integer(0); }

void require_angle_tables(const Operands& inputs, const AttentionSizes& size) {
  require(inputs.has(Gqa::cos) && inputs.has(Gqa::sin), rules::input_count, "a rotation needs cos_cache and sin_cache");
  require(size.head_size % 16 == 0, head_multiple, "a head that is rotated has {} elements", size.head_size);
  const Shape& table = inputs.shape(Gqa::cos);
  require_rank("cos_cache", table, 2, 2);
  require_shape("cos_cache", inputs, Gqa::cos,
                {std::max(table[0], total_of(inputs)), std::min(table[1], size.head_size / 2)}, cache_shape);
  require_shape("sin_cache", inputs, Gqa::sin, table, cache_shape);
  if (inputs.has(Gqa::positions)) {
    require_shape("position_ids", inputs, Gqa::positions, {size.batch, size.queries}, positions_fit);
  }
}

// For the first prompt, only the first of the positions counts.
bool counts_from_first_position(const Operands& inputs) {
  return !inputs.has(Gqa::query_lengths) && total_of(inputs) == inputs.shape(Gqa::query)[1];
}

// Where each batch item's new tokens go. All are i64.
struct CacheStep {
  OutputSlot length;     // [batch, 1]: of the cache after the step.
  OutputSlot first;      // [batch, 1]: the position of the first new token.
  OutputSlot positions;  // [batch, tokens]
  OutputSlot is_token;   // [batch, tokens]: false for padding.

  CacheStep(const Parts& parts, const Parts::Slots& inputs, const AttentionSizes& size) {
    const auto column = [&](size_t input) {
      return parts.reshape(parts.cast(inputs[input], DType::i64), {size.batch, 1});
    };
    length = parts.add(column(Gqa::last_positions), parts.integer(1));
    const OutputSlot count = inputs[Gqa::query_lengths] ? column(Gqa::query_lengths)
                                                        : parts.builder.add(Variadic{Variadic::Function::min},
                                                                            {length, parts.integer(size.queries)});
    first = parts.sub(length, count);
    positions = parts.add(first, parts.iota(size.queries));
    is_token = parts.less(positions, length);
  }
};

Rotation rotation_for(const Parts& parts, const Gqa& op, const Node& node, const Parts::Slots& inputs,
                      const CacheStep& step) {
  OutputSlot rows = step.positions;
  if (const OutputSlot given = inputs[Gqa::positions]) {
    rows = counts_from_first_position(node.inputs)
               ? parts.add(parts.slice(parts.slice(given, 0, 0, 1), 1, 0, 1), parts.iota(parts.shape(given)[1]))
               : given;
  }
  rows = parts.where(step.is_token, rows, parts.integer(0));
  return {parts.gather(inputs[Gqa::cos], rows), parts.gather(inputs[Gqa::sin], rows), op.is_interleaved};
}

}  // namespace

const Schema& GroupQueryAttention::schema() const {
  static const Schema schema =
      in_domain({.name = "GroupQueryAttention",
                 .rule_prefix = "group_query_attention",
                 .inputs = {{"query", short_floats},
                            Port{"key"}.optional(),
                            Port{"value"}.optional(),
                            Port{"past_key"}.optional(),
                            Port{"past_value"}.optional(),
                            Port{"seqlens_k", {DType::i32}}.checked(),
                            Port{"total_sequence_length", {DType::i32}}.decides_shape(),
                            Port{"cos_cache"}.optional(),
                            Port{"sin_cache"}.optional(),
                            Port{"position_ids", {DType::i64}}.optional().checked(),
                            Port{"attention_bias"}.optional(),
                            Port{"head_sink"}.optional(),
                            Port{"k_scale", {DType::f32}}.optional(),
                            Port{"v_scale", {DType::f32}}.optional(),
                            Port{"q_norm_weight"}.optional(),
                            Port{"k_norm_weight"}.optional(),
                            Port{"query_seqlens", {DType::i32}}.optional().checked()},
                 .outputs = {{"output"}, Port{"present_key"}.optional(), Port{"present_value"}.optional()},
                 .rules = {rules::rank, rules::scalar, heads_divide, key_value_shape, past_pair, past_shape,
                           lengths_shape, head_multiple, one_sequence, total_range, cache_lengths, local_window,
                           cache_shape, positions_shape, position_range, mask_shape, parameter_shape}},
                read_group_query_attention);
  return schema;
}

void GroupQueryAttention::fields(Fields& f) {
  f(Fields::required("num_heads"), query_heads);
  f(Fields::required("kv_num_heads"), key_heads);
  f("causal", is_causal);
  f("scale", scale);
  f("softcap", softcap);
  f("local_window_size", window);
  f("do_rotary", rotates);
  f("rotary_interleaved", is_interleaved);
  f("smooth_softmax", smooth_softmax);
}

AttentionSizes GroupQueryAttention::sizes(const Operands& inputs) const {
  const Shape& q = inputs.shape(query);
  require_rank("query", q, 3, 3);
  require(
      key_heads >= 1 && query_heads >= 1 && query_heads <= std::max<int64_t>(q[2], 1) && query_heads % key_heads == 0,
      heads_divide, "{} query heads cannot share {} heads of keys in a hidden size of {}", query_heads, key_heads,
      q[2]);
  require(inputs.has(key) == inputs.has(value), rules::input_count, "only one of key and value is given");
  AttentionSizes size{q[0], query_heads, key_heads, q[1], q[1]};
  size.head_size = size.value_size =
      checked_head_size("query", q[2], query_heads + (inputs.has(key) ? 0 : 2 * key_heads));
  if (inputs.has(key)) {
    if (inputs.rank(key) == 3 && inputs.shape(key)[1] != q[1] && inputs.shape(key) == inputs.shape(value)) {
      throw Unsupported(Why::shape, "GroupQueryAttention with more or fewer new keys than queries is unsupported");
    }
    require_shape("key", inputs, key, {q[0], q[1], key_heads * size.head_size}, key_value_shape);
    require_shape("value", inputs, value, inputs.shape(key), key_value_shape);
  }
  size.past_keys = checked_past_length(inputs, past_key, size);
  return size;
}

TensorTypes GroupQueryAttention::infer(const Operands& inputs) const {
  const AttentionSizes size = sizes(inputs);
  require(window == -1 || (window > 0 && is_causal), local_window, "local_window_size is {}", window);
  // Published models have a column.
  const bool is_column = inputs.rank(last_positions) == 2;
  require_shape("seqlens_k", inputs, last_positions, is_column ? Shape{size.batch, 1} : Shape{size.batch},
                lengths_shape);
  if (inputs.has(query_lengths)) require_shape("query_seqlens", inputs, query_lengths, {size.batch}, lengths_shape);
  require_scalar("total_sequence_length", inputs.shape(total_length));
  const int64_t total = total_of(inputs);
  require(total >= std::max<int64_t>(size.queries, 1), total_range, "total_sequence_length is {} for {} new tokens",
          total, size.queries);
  require(size.head_size % 8 == 0, head_multiple, "a head has {} elements", size.head_size);
  require(size.batch == 1 || size.queries <= 1 || size.queries == total || inputs.has(query_lengths), one_sequence,
          "a batch of {} has {} new tokens among {}", size.batch, size.queries, total);
  if (rotates || inputs.has(cos) || inputs.has(sin)) require_angle_tables(inputs, size);
  if (inputs.has(score_bias)) {
    const auto or_one = [&](size_t axis, int64_t extent) {
      return inputs.rank(score_bias) == 4 && inputs.shape(score_bias)[axis] == 1 ? 1 : extent;
    };
    require_shape("attention_bias", inputs, score_bias,
                  {or_one(0, size.batch), or_one(1, query_heads), size.queries, total}, mask_shape);
  }
  require_parameter(schema(), inputs, sinks, {query_heads});
  const TensorType cache{inputs.dtype(query), size.key_cache(std::max(total, size.past_keys))};
  return {{cache.dtype, {size.batch, size.queries, query_heads * size.head_size}}, cache, cache};
}

void GroupQueryAttention::check_values(const Operands& inputs) const {
  const AttentionSizes size = sizes(inputs);
  require_elements_within("seqlens_k", inputs, last_positions, 0, total_of(inputs) - 1, cache_lengths);
  require_elements_within("query_seqlens", inputs, query_lengths, 0, size.queries, cache_lengths);
  if (rotates && !counts_from_first_position(inputs)) {
    require_elements_within("position_ids", inputs, positions, 0, inputs.shape(cos)[0] - 1, position_range);
  }
  const bool has_counts = inputs.has(query_lengths);
  if (!inputs.is_constant(last_positions) || (has_counts && !inputs.is_constant(query_lengths))) return;
  for (int64_t item = 0; item < size.batch; ++item) {
    const int64_t length = inputs.value(last_positions).integer(item) + 1;
    const int64_t cached =
        length - (has_counts ? inputs.value(query_lengths).integer(item) : std::min(length, size.queries));
    require(cached >= 0 && cached <= size.past_keys, cache_lengths, "item {} has {} cached tokens in a buffer of {}",
            item, cached, size.past_keys);
  }
}

NodeBuilder::Slots GroupQueryAttention::expand(NodeBuilder& builder, const Node& node,
                                               const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const AttentionSizes size = sizes(node.inputs);
  const DType dtype = node.inputs.dtype(query);
  const int64_t total = total_of(node.inputs);
  const int64_t capacity = std::max(total, size.past_keys);
  const int64_t key_columns = key_heads * size.head_size;
  Parts::Slots qkv =
      inputs[key] ? Parts::Slots{inputs[query], inputs[key], inputs[value]}
                  : add_split(builder, inputs[query], 2, {query_heads * size.head_size, key_columns, key_columns});
  for (const size_t i : {query, key, value}) qkv[i] = split_heads(parts, qkv[i], i == query ? query_heads : key_heads);
  const CacheStep step(parts, inputs, size);
  if (rotates) {
    const Rotation rotation = rotation_for(parts, *this, node, inputs, step);
    for (const size_t i : {query, key}) qkv[i] = rotation.apply(parts, qkv[i], 1);
  }

  const auto per_item = [&](OutputSlot column) { return parts.reshape(column, {size.batch, 1, 1, 1}); };
  const OutputSlot is_cached = parts.less(parts.iota(capacity, 1), per_item(step.length));
  const auto updated = [&](OutputSlot past, OutputSlot tokens) {
    const int64_t room = capacity + size.queries;  // Also for the padding.
    const OutputSlot buffer = past ? parts.pad_to(past, 2, room) : parts.zeros({dtype, size.key_cache(room)});
    const OutputSlot written = parts.slice(write_rows(parts, buffer, tokens, 2, step.positions), 2, 0, capacity);
    // Whatever the unused rows hold, even NaN, must not reach the result.
    return parts.where(is_cached, written, parts.number(dtype, 0));
  };
  const OutputSlot keys = updated(inputs[past_key], qkv[key]);
  const OutputSlot values = updated(inputs[past_value], qkv[value]);

  const KeyWindow seen{per_item(step.first), per_item(step.length), window > 0 ? window - 1 : -1, is_causal ? 0 : -1};
  DotProductAttention attention{.q = qkv[query],
                                .k = parts.slice(keys, 2, 0, total),
                                .v = parts.slice(values, 2, 0, total),
                                .softcap = softcap,
                                .bias = inputs[score_bias],
                                .visible = visible_keys(parts, seen, size.queries, total)};
  if (scale != 0) attention.scale = scale;
  if (smooth_softmax == 1) attention.sink = parts.number(dtype, 0);
  if (inputs[sinks]) attention.sink = parts.reshape(inputs[sinks], {query_heads, 1, 1});
  const OutputSlot result = merge_heads(parts, attention.add_to(parts).y);
  return {specified_where(parts, parts.reshape(step.is_token, {size.batch, size.queries, 1}), result),
          specified_where(parts, is_cached, keys), specified_where(parts, is_cached, values)};
}

const Schema& RotaryEmbedding::schema() const {
  static const Schema schema = in_domain(
      {.name = "RotaryEmbedding",
       .rule_prefix = "microsoft_rotary_embedding",
       .inputs = {{"input", short_floats}, Port{"position_ids", {DType::i64}}.checked(), {"cos_cache"}, {"sin_cache"}},
       .outputs = {{"output"}},
       .rules = {rules::rank, heads_divide, rotary_size, cache_shape, positions_shape, position_range}},
      read_rotary_embedding);
  return schema;
}

void RotaryEmbedding::fields(Fields& f) {
  f("interleaved", is_interleaved);
  f("num_heads", heads);
  f("rotary_embedding_dim", rotated);
}

int64_t RotaryEmbedding::head_size(const Operands& inputs) const {
  const Shape& shape = inputs.shape(x);
  require_rank("input", shape, 3, 4);
  require_rank("cos_cache", inputs.shape(cos), 2, 2);
  if (shape.size() == 4) return shape[3];
  if (heads != 0 || rotated != 0) return checked_head_size("input", shape[2], heads);
  const int64_t size = 2 * inputs.shape(cos)[1];
  require(size > 0 && shape[2] % size == 0, heads_divide, "heads of {} do not fill a hidden size of {}", size,
          shape[2]);
  return size;
}

TensorTypes RotaryEmbedding::infer(const Operands& inputs) const {
  const int64_t size = head_size(inputs);
  const int64_t count = rotated == 0 ? size : rotated;
  require(count >= 0 && count <= size && count % 2 == 0, rotary_size, "{} of a head's {} elements are to be rotated",
          count, size);
  const Shape angles{inputs.shape(cos)[0], count / 2};
  require_shape("cos_cache", inputs, cos, angles,
                cache_shape.open_if(inputs.shape(cos)[1] == size / 2,
                                    "Which columns of so wide a table count is not documented"));
  require_shape("sin_cache", inputs, sin, angles, cache_shape);
  if (inputs.rank(positions) > 1 || inputs.type(positions).size() != 1) {
    require_shape("position_ids", inputs, positions, {inputs.shape(x)[0], inputs.shape(x).end()[-2]}, positions_shape);
  }
  return {inputs.type(x)};
}

void RotaryEmbedding::check_values(const Operands& inputs) const {
  const int64_t run = inputs.rank(positions) == 2 ? 1 : inputs.shape(x).end()[-2];
  require_elements_within("position_ids", inputs, positions, 0, inputs.shape(cos)[0] - run, position_range);
}

NodeBuilder::Slots RotaryEmbedding::expand(NodeBuilder& builder, const Node& node,
                                           const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const Shape& shape = node.inputs.shape(x);
  OutputSlot rows = inputs[positions];
  if (node.inputs.rank(positions) < 2) rows = parts.add(parts.reshape(rows, {1, 1}), parts.iota(shape.end()[-2]));
  const Rotation rotation{parts.gather(inputs[cos], rows), parts.gather(inputs[sin], rows), is_interleaved};
  if (shape.size() == 4) return {rotation.apply(parts, inputs[x], 1)};
  const int64_t size = head_size(node.inputs);
  return {parts.reshape(rotation.apply(parts, parts.reshape(inputs[x], {shape[0], shape[1], shape[2] / size, size}), 2),
                        shape)};
}

}  // namespace assay::ops::microsoft
