#include "engine/ops/microsoft/attention.h"

#include "engine/ops/microsoft/domain.h"
#include "engine/ops/shaping.h"

namespace assay::ops::microsoft {
namespace {

constexpr Rule projection_shape{"weights_shape",
                                "The weights take the input's columns, and give the three hidden sizes"};

// A mask is one end for each batch item, all ends and then all starts, or a flag for each key or each score.
void require_key_mask(const Operands& inputs, size_t input, const AttentionSizes& size, bool may_have_starts) {
  if (!inputs.has(input)) return;
  const Shape& shape = inputs.shape(input);
  if (shape == Shape{3 * size.batch + 2} || (may_have_starts && shape.size() == 4)) {
    throw Unsupported(Why::shape, text("a mask of shape {} is unsupported", shape));
  }
  if (may_have_starts && shape == Shape{2 * size.batch}) return;
  const Shape fitting = shape.size() <= 1   ? Shape{size.batch}
                        : shape.size() == 2 ? Shape{size.batch, size.keys()}
                                            : Shape{size.batch, size.queries, size.keys()};
  const bool is_broadcast = shape.size() == 2 && shape[1] == 1;
  require_shape(
      "the mask", inputs, input, fitting,
      mask_shape.open_if(is_broadcast, "ONNX Runtime ignores a mask of one column, which it does not document"));
}

void require_score_bias(const Operands& inputs, size_t input, const AttentionSizes& size) {
  if (!inputs.has(input)) return;
  Shape fitting = size.scores();
  for (size_t axis = 0; axis < 2 && inputs.rank(input) == 4; ++axis) {
    if (inputs.shape(input)[axis] == 1) fitting[axis] = 1;
  }
  require_shape("attention_bias", inputs, input, fitting, mask_shape);
}

OutputSlot unmasked_keys(const Parts& parts, OutputSlot mask, const AttentionSizes& size) {
  const Shape& shape = parts.shape(mask);
  if (shape.size() > 1) {
    const OutputSlot flags = parts.reshape(mask, {size.batch, 1, shape.size() == 3 ? size.queries : 1, size.keys()});
    return parts.less(parts.number(DType::f32, 0), parts.cast(flags, DType::f32));
  }
  const auto bounds = [&](int64_t first) {
    return parts.reshape(parts.cast(parts.slice(mask, 0, first, first + size.batch), DType::i64),
                         {size.batch, 1, 1, 1});
  };
  const OutputSlot keys = parts.iota(size.keys());
  return parts.both(parts.less(keys, bounds(0)),
                    shape[0] > size.batch ? parts.at_most(bounds(size.batch), keys) : OutputSlot{});
}

// `attention` has its three operands and perhaps a bias. Returns [batch, tokens, heads * size].
OutputSlot attend(const Parts& parts, const HeadSettings& settings, DotProductAttention attention, OutputSlot mask,
                  const AttentionSizes& size) {
  if (settings.scale != 0) attention.scale = settings.scale;
  if (mask) {
    const DType dtype = parts.dtype(attention.q);
    attention.bias = parts.add(attention.bias, parts.where(unmasked_keys(parts, mask, size), parts.number(dtype, 0),
                                                           parts.number(dtype, settings.padding_score)));
  }
  if (settings.is_causal && size.queries > 1) {
    attention.visible =
        visible_keys(parts, {.offset = parts.integer(size.past_keys), .right = 0}, size.queries, size.keys());
  }
  return merge_heads(parts, attention.add_to(parts).y);
}

Ints projected_sizes(const AttentionSizes& size) {
  const int64_t hidden = checked_mul(size.query_heads, size.head_size);
  return {hidden, hidden, size.query_heads * size.value_size};
}

void read_projected_attention(ImportedNode& node) {
  refuse_other_than(node, "do_rotary", int64_t{0});
  refuse_other_than(node, "past_present_share_buffer", int64_t{0});
  node.attributes.erase("rotary_embedding_dim");
  refuse_inputs(node, {Attention::past_length});
}

void read_multi_head_attention(ImportedNode& node) {
  refuse_inputs(node, {MultiHeadAttention::past_length, MultiHeadAttention::beams});
  if (node.output_count == 4) node.output_count = 3;  // The scores.
}

}  // namespace

void HeadSettings::fields(Fields& f) {
  f(Fields::required("num_heads"), heads);
  f("unidirectional", is_causal);
  f("scale", scale);
  f("mask_filter_value", padding_score);
}

const Schema& Attention::schema() const {
  static const Schema schema = in_domain({.name = "Attention",
                                          .rule_prefix = "microsoft_attention",
                                          .inputs = {{"input", short_floats},
                                                     {"weights"},
                                                     Port{"bias"}.optional(),
                                                     Port{"mask_index", {DType::i32}}.optional(),
                                                     Port{"past"}.optional(),
                                                     Port{"attention_bias"}.optional(),
                                                     Port{"past_sequence_length", {DType::i32}}.optional()},
                                          .outputs = {{"output"}, Port{"present"}.optional()},
                                          .rules = {rules::rank, projection_shape, heads_divide, parameter_shape,
                                                    past_shape, mask_shape, rules::size_overflow}},
                                         read_projected_attention);
  return schema;
}

void Attention::fields(Fields& f) {
  settings.fields(f);
  f("qkv_hidden_sizes", hidden_sizes);
}

AttentionSizes Attention::sizes(const Operands& inputs) const {
  require_rank("input", inputs.shape(x), 3, 3);
  require_rank("weights", inputs.shape(weights), 2, 2);
  const Shape& shape = inputs.shape(x);
  const Ints hidden = hidden_sizes.empty() ? Ints(3, inputs.shape(weights)[1] / 3) : hidden_sizes;
  require(hidden.size() == 3 && hidden[0] == hidden[1] && hidden[0] > 0 && hidden[2] > 0, projection_shape,
          "the hidden sizes are {}", hidden);
  require_shape("weights", inputs, weights, {shape[2], checked_add(checked_mul(2, hidden[0]), hidden[2])},
                projection_shape);
  AttentionSizes size{shape[0], settings.heads, settings.heads, shape[1], shape[1]};
  size.head_size = checked_head_size("Q", hidden[0], settings.heads);
  size.value_size = checked_head_size("V", hidden[2], settings.heads);
  if (!inputs.has(past)) return size;
  require_rank("past", inputs.shape(past), 5, 5);
  size.past_keys = inputs.shape(past)[3];
  require(size.head_size == size.value_size, past_shape, "with a past, keys and values need one size");
  require_shape("past", inputs, past, {2, size.batch, settings.heads, size.past_keys, size.head_size}, past_shape);
  return size;
}

TensorTypes Attention::infer(const Operands& inputs) const {
  const AttentionSizes size = sizes(inputs);
  require_parameter(schema(), inputs, bias, {inputs.shape(weights)[1]});
  require_key_mask(inputs, mask, size, true);
  require_score_bias(inputs, score_bias, size);
  return {{inputs.dtype(x), {size.batch, size.queries, settings.heads * size.value_size}},
          {inputs.dtype(x), {2, size.batch, settings.heads, size.keys(), size.head_size}}};
}

NodeBuilder::Slots Attention::expand(NodeBuilder& builder, const Node& node, const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const AttentionSizes size = sizes(node.inputs);
  Parts::Slots qkv =
      add_split(builder, parts.add(parts.matmul(inputs[x], inputs[weights]), inputs[bias]), 2, projected_sizes(size));
  for (OutputSlot& part : qkv) part = split_heads(parts, part, settings.heads);
  for (int64_t i = 0; inputs[past] && i < 2; ++i) {
    const OutputSlot earlier = parts.reshape(parts.slice(inputs[past], 0, i, i + 1), size.key_cache(size.past_keys));
    qkv[i + 1] = parts.concat({earlier, qkv[i + 1]}, 2);
  }
  const OutputSlot result =
      attend(parts, settings, {.q = qkv[0], .k = qkv[1], .v = qkv[2], .bias = inputs[score_bias]}, inputs[mask], size);
  if (!node.has_output(present)) return {result, {}};
  const TensorType& cache = node.output(present);
  // Values of another size do not fit into it.
  if (size.value_size != size.head_size) {
    return {result, specified_where(parts, parts.zeros({DType::boolean, {}}), parts.zeros(cache))};
  }
  return {result, parts.reshape(parts.concat({qkv[1], qkv[2]}, 0), cache.shape)};
}

const Schema& MultiHeadAttention::schema() const {
  static const Schema schema =
      in_domain({.name = "MultiHeadAttention",
                 .rule_prefix = "multi_head_attention",
                 .inputs = {{"query", short_floats},
                            Port{"key"}.optional(),
                            Port{"value"}.optional(),
                            Port{"bias"}.optional(),
                            Port{"key_padding_mask", {DType::i32}}.optional(),
                            Port{"attention_bias"}.optional(),
                            Port{"past_key"}.optional(),
                            Port{"past_value"}.optional(),
                            Port{"past_sequence_length", {DType::i32}}.optional(),
                            Port{"cache_indirection", {DType::i32}}.optional()},
                 .outputs = {{"output"}, Port{"present_key"}.optional(), Port{"present_value"}.optional()},
                 .rules = {rules::rank, heads_divide, key_value_shape, parameter_shape, past_pair, past_shape,
                           mask_shape, rules::size_overflow}},
                read_multi_head_attention);
  return schema;
}

MultiHeadAttention::Form MultiHeadAttention::form(const Operands& inputs) {
  if (!inputs.has(value)) {
    const size_t packed = inputs.has(key) ? key : query;
    require(inputs.rank(packed) == 5, rules::input_count, "the values are missing, and not packed into another input");
    if (packed == query) return Form::packed_qkv;
  }
  require(inputs.has(key), rules::input_count, "the keys are missing");
  require_rank("query", inputs.shape(query), 3, 3);
  if (!inputs.has(value)) return Form::packed_kv;
  require_rank("key", inputs.shape(key), 3, 4);
  require_rank("value", inputs.shape(value), inputs.rank(key), inputs.rank(key));
  return inputs.rank(key) == 3 ? Form::separate : Form::split_heads;
}

AttentionSizes MultiHeadAttention::sizes(const Operands& inputs) const {
  const Form given = form(inputs);
  const Shape& q = inputs.shape(query);
  const int64_t heads = settings.heads;
  AttentionSizes size{q[0], heads, heads, q[1], q[1]};
  size.head_size = size.value_size = checked_head_size("query", given == Form::packed_qkv ? q[2] * q[4] : q[2], heads);
  if (given != Form::packed_qkv) size.new_keys = inputs.shape(key)[given == Form::split_heads ? 2 : 1];
  const auto require_operand = [&](size_t input, const Shape& shape) {
    require_shape(schema().input(input).name, inputs, input, shape, key_value_shape);
  };
  switch (given) {
    case Form::separate:
      size.value_size = checked_head_size("value", inputs.shape(value)[2], heads);
      require_operand(key, {size.batch, size.new_keys, q[2]});
      require_operand(value, {size.batch, size.new_keys, heads * size.value_size});
      break;
    case Form::split_heads:
      size.value_size = inputs.shape(value)[3];
      require_operand(key, size.key_cache(size.new_keys));
      require_operand(value, size.value_cache(size.new_keys));
      break;
    case Form::packed_kv: require_operand(key, {size.batch, size.new_keys, heads, 2, size.head_size}); break;
    case Form::packed_qkv: require_operand(query, {size.batch, size.queries, heads, 3, size.head_size}); break;
  }
  size.past_keys = checked_past_length(inputs, past_key, size);
  return size;
}

TensorTypes MultiHeadAttention::infer(const Operands& inputs) const {
  const AttentionSizes size = sizes(inputs);
  const Ints hidden = projected_sizes(size);
  require_parameter(schema(), inputs, bias, {checked_add(checked_mul(2, hidden[0]), hidden[2])});
  require_key_mask(inputs, mask, size, false);
  require_score_bias(inputs, score_bias, size);
  const DType dtype = inputs.dtype(query);
  return {{dtype, {size.batch, size.queries, hidden[2]}},
          {dtype, size.key_cache(size.keys())},
          {dtype, size.value_cache(size.keys())}};
}

NodeBuilder::Slots MultiHeadAttention::expand(NodeBuilder& builder, const Node& node,
                                              const NodeBuilder::Slots& inputs) const {
  const Parts parts(builder);
  if (node.is_empty()) return parts.zeros_for(node);
  const Form given = form(node.inputs);
  const AttentionSizes size = sizes(node.inputs);
  const Ints hidden = projected_sizes(size);
  const Parts::Slots biases = inputs[bias] ? add_split(builder, inputs[bias], 0, hidden) : Parts::Slots(3);
  const auto by_head = [&](size_t input) {
    if (given == Form::split_heads && input != query) return inputs[input];
    const size_t holder = given == Form::packed_qkv  ? query
                          : given == Form::packed_kv ? std::min<size_t>(input, key)
                                                     : input;
    OutputSlot tokens = inputs[holder];
    if (const Shape& shape = node.inputs.shape(holder); shape.size() == 5) {
      const auto place = static_cast<int64_t>(input - holder);
      tokens = parts.reshape(parts.slice(tokens, 3, place, place + 1), {shape[0], shape[1], hidden[input]});
    }
    return split_heads(parts, parts.add(tokens, biases[input]), settings.heads);
  };
  const DotProductAttention attention{.q = by_head(query),
                                      .k = parts.concat({inputs[past_key], by_head(key)}, 2),
                                      .v = parts.concat({inputs[past_value], by_head(value)}, 2),
                                      .bias = inputs[score_bias]};
  return {attend(parts, settings, attention, inputs[mask], size), attention.k, attention.v};
}

}  // namespace assay::ops::microsoft
