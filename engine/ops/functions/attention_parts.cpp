#include "engine/ops/functions/attention_parts.h"

#include <cmath>
#include <limits>

#include "engine/ops/indexing.h"
#include "engine/ops/softmax.h"

namespace assay::ops {
namespace {

constexpr double minus_infinity = -std::numeric_limits<double>::infinity();

// The heads that share keys become further rows of one matrix, so keys and values are never repeated.
OutputSlot grouped_product(const Parts& parts, OutputSlot by_query_head, OutputSlot by_key_head) {
  const Shape& a = parts.shape(by_query_head);
  const Shape& b = parts.shape(by_key_head);
  const OutputSlot rows = parts.reshape(by_query_head, {a[0], b[1], a[1] / b[1] * a[2], a[3]});
  return parts.reshape(parts.matmul(rows, by_key_head), {a[0], a[1], a[2], b[3]});
}

// Each operand takes the root of the scale. That rounds more often than any other form, and overflows later.
OutputSlot scaled_scores(const Parts& parts, const DotProductAttention& attention) {
  const auto head_size = static_cast<double>(std::max<int64_t>(parts.shape(attention.q)[3], 1));
  const double scale = attention.scale ? *attention.scale : 1 / std::sqrt(head_size);
  const double root = std::sqrt(std::abs(scale));
  return grouped_product(parts, parts.scaled(attention.q, std::copysign(root, scale)),
                         parts.transpose_matrices(parts.scaled(attention.k, root)));
}

OutputSlot softmax_weights(const Parts& parts, const DotProductAttention& attention, OutputSlot scores) {
  const Shape& shape = parts.shape(scores);
  OutputSlot row = scores;
  if (attention.sink) row = parts.concat({scores, parts.expand(attention.sink, {shape[0], shape[1], shape[2], 1})}, 3);
  row = parts.cast(row, attention.softmax_dtype.value_or(parts.dtype(scores)));
  return parts.slice(parts.cast(parts.builder.add(Softmax{}, {row}), parts.dtype(scores)), 3, 0, shape[3]);
}

}  // namespace

int64_t checked_head_size(std::string_view input, int64_t hidden, int64_t heads) {
  require(heads >= 1 && hidden % heads == 0, heads_divide, "{} has a hidden size of {} for {} heads", input, hidden,
          heads);
  return hidden / heads;
}

int64_t checked_past_length(const Operands& inputs, size_t past_key, const AttentionSizes& sizes) {
  const size_t past_value = past_key + 1;
  require(inputs.has(past_key) == inputs.has(past_value), past_pair, "only one of past_key and past_value is given");
  if (!inputs.has(past_key)) return 0;
  require_rank("past_key", inputs.shape(past_key), 4, 4);
  const int64_t length = inputs.shape(past_key)[2];
  require_shape("past_key", inputs, past_key, sizes.key_cache(length), past_shape);
  require_shape("past_value", inputs, past_value, sizes.value_cache(length), past_shape);
  return length;
}

OutputSlot split_heads(const Parts& parts, OutputSlot x, int64_t heads) {
  const Shape& shape = parts.shape(x);
  return parts.transpose(parts.reshape(x, {shape[0], shape[1], heads, shape[2] / heads}), {0, 2, 1, 3});
}

OutputSlot merge_heads(const Parts& parts, OutputSlot x) {
  const Shape& shape = parts.shape(x);
  return parts.reshape(parts.transpose(x, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]});
}

OutputSlot visible_keys(const Parts& parts, const KeyWindow& window, int64_t queries, int64_t keys) {
  OutputSlot visible = window.length ? parts.less(parts.iota(keys), window.length) : OutputSlot{};
  if (window.left < 0 && window.right < 0) return visible;
  const OutputSlot ahead = parts.sub(parts.iota(keys), parts.add(parts.iota(queries, 1), window.offset));
  if (window.left >= 0) visible = parts.both(visible, parts.at_most(parts.integer(-window.left), ahead));
  if (window.right >= 0) visible = parts.both(visible, parts.at_most(ahead, parts.integer(window.right)));
  return visible;
}

DotProductAttention::Stages DotProductAttention::add_to(const Parts& parts) const {
  const DType dtype = parts.dtype(q);
  Stages stages{.scores = scaled_scores(parts, *this)};
  stages.capped = stages.scores;
  if (softcap != 0) {
    const OutputSlot cap = parts.number(dtype, softcap);
    stages.capped = parts.mul(parts.apply(Unary::Function::tanh, parts.div(stages.scores, cap)), cap);
  }
  if (bias || visible) {
    const OutputSlot zero = parts.number(dtype, 0);
    const OutputSlot hidden = parts.number(dtype, minus_infinity);
    const OutputSlot mask = visible ? parts.where(visible, bias ? bias : zero, hidden) : bias;
    stages.biased = parts.add(stages.capped, mask);
    const OutputSlot sees_nothing = parts.equal(parts.reduce(Reduce::Function::max, mask, {-1}), hidden);
    const OutputSlot weights = softmax_weights(parts, *this, parts.where(sees_nothing, zero, stages.biased));
    stages.weights = parts.where(sees_nothing, zero, weights);
  } else {
    stages.biased = stages.capped;
    stages.weights = softmax_weights(parts, *this, stages.biased);
  }
  stages.y = grouped_product(parts, stages.weights, parts.cast(v, dtype));
  return stages;
}

OutputSlot Rotation::apply(const Parts& parts, OutputSlot x, size_t head_axis) const {
  Shape angles = parts.shape(cos);
  const int64_t pairs = angles.back();
  angles.insert(angles.begin() + static_cast<int64_t>(head_axis), 1);
  const OutputSlot c = parts.reshape(cos, angles);
  const OutputSlot s = parts.reshape(sin, angles);
  const OutputSlot real = is_interleaved ? parts.slice(x, 3, 0, 2 * pairs, 2) : parts.slice(x, 3, 0, pairs);
  const OutputSlot imaginary =
      is_interleaved ? parts.slice(x, 3, 1, 2 * pairs, 2) : parts.slice(x, 3, pairs, 2 * pairs);
  Parts::Slots pieces{parts.sub(parts.mul(c, real), parts.mul(s, imaginary)),
                      parts.add(parts.mul(s, real), parts.mul(c, imaginary))};

  const Shape& shape = parts.shape(x);
  if (is_interleaved) {
    for (OutputSlot& piece : pieces) piece = parts.reshape(piece, {shape[0], shape[1], shape[2], pairs, 1});
    pieces = {parts.reshape(parts.concat(pieces, 4), {shape[0], shape[1], shape[2], 2 * pairs})};
  }
  if (2 * pairs < shape[3]) pieces.push_back(parts.slice(x, 3, 2 * pairs, shape[3]));
  return parts.concat(pieces, 3);
}

OutputSlot write_rows(const Parts& parts, OutputSlot cache, OutputSlot update, size_t axis, OutputSlot positions) {
  Shape spread(parts.shape(update).size(), 1);
  spread[0] = parts.shape(positions)[0];
  spread[axis] = parts.shape(positions)[1];
  const OutputSlot indices = parts.expand(parts.reshape(positions, spread), parts.shape(update));
  return parts.builder.add(Scatter{.axis = static_cast<int64_t>(axis)}, {cache, indices, update});
}

}  // namespace assay::ops
