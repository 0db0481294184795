#pragma once

#include "engine/ops/functions/parts.h"

// What the attention operators of all domains share.
namespace assay::ops {

inline constexpr Rule heads_divide{"heads_divide", "The head counts are positive, and divide the hidden sizes"};
inline constexpr Rule key_value_shape{"key_value_shape", "The keys and the values fit the queries and each other"};
inline constexpr Rule past_pair{"past_pair", "Past keys and past values are given together"};
inline constexpr Rule past_shape{"past_shape", "The past keys and values fit the new ones"};
inline constexpr Rule mask_shape{"mask_shape", "A mask or a bias fits the scores"};
inline constexpr Rule cache_shape{"cache_shape", "The cosines and the sines have one entry for each rotated pair"};
inline constexpr Rule rotary_size{"rotary_size", "The rotated part of a head is even, and no larger than the head"};
inline constexpr Rule positions_shape{"positions_shape", "There is one position for each token"};
inline constexpr Rule position_range{"position_range", "Each position is a row of the cosines and the sines",
                                     OpenRule{"The specification gives a position no range"}};

struct AttentionSizes {
  int64_t batch = 0;
  int64_t query_heads = 0;
  int64_t key_heads = 0;
  int64_t queries = 0;
  int64_t new_keys = 0;
  int64_t past_keys = 0;
  int64_t head_size = 0;  // Of queries and keys.
  int64_t value_size = 0;

  int64_t keys() const { return past_keys + new_keys; }
  Shape scores() const { return {batch, query_heads, queries, keys()}; }
  Shape key_cache(int64_t length) const { return {batch, key_heads, length, head_size}; }
  Shape value_cache(int64_t length) const { return {batch, key_heads, length, value_size}; }
};

// hidden / heads. Checks heads_divide.
int64_t checked_head_size(std::string_view input, int64_t hidden, int64_t heads);
// The length of the past keys, which are that input, with the past values in the next. Checks past_pair and past_shape.
int64_t checked_past_length(const Operands& inputs, size_t past_key, const AttentionSizes& sizes);

// From [batch, tokens, heads * size] to [batch, heads, tokens, size], and back.
OutputSlot split_heads(const Parts& parts, OutputSlot x, int64_t heads);
OutputSlot merge_heads(const Parts& parts, OutputSlot x);

// Which keys each query sees, by their positions. Query i stands at position offset + i.
struct KeyWindow {
  OutputSlot offset;  // An i64 scalar, or [batch, 1, 1, 1].
  OutputSlot length;  // The same. Keys from here on are padding. May be absent.
  int64_t left = -1;  // How many keys before its own it sees. Negative for all.
  int64_t right = -1;
};
// Booleans that broadcast to the scores. Absent if every key is seen.
OutputSlot visible_keys(const Parts& parts, const KeyWindow& window, int64_t queries, int64_t keys);

// softmax(cap(scale * q.k) + bias).v, on tensors of [batch, heads, tokens, size]. Neighbouring query heads share a head
// of keys and values. A query that sees no key gets zeros.
struct DotProductAttention {
  OutputSlot q;
  OutputSlot k;
  OutputSlot v;
  std::optional<float> scale;  // By default 1 / sqrt(head size).
  float softcap = 0;
  // These may be absent, and broadcast to the scores.
  OutputSlot bias;
  OutputSlot visible;
  OutputSlot sink;  // The score of one more key, whose value is zero. Its last extent is 1.
  std::optional<DType> softmax_dtype;

  struct Stages {
    OutputSlot scores;
    OutputSlot capped;
    OutputSlot biased;
    OutputSlot weights;
    OutputSlot y;
  };
  Stages add_to(const Parts& parts) const;
};

// Turns pairs among the first elements of each head by their angles. `x` has rank 4, with its heads on axis 1 or 2, and
// `cos` and `sin` are [batch or 1, tokens, pairs].
struct Rotation {
  OutputSlot cos;
  OutputSlot sin;
  bool is_interleaved = false;  // A pair is two neighbours, and not one element from each half.

  OutputSlot apply(const Parts& parts, OutputSlot x, size_t head_axis) const;
};

// A copy of `cache` that has `update` at those i64 positions of the axis, which are [batch or 1, the update's extent].
OutputSlot write_rows(const Parts& parts, OutputSlot cache, OutputSlot update, size_t axis, OutputSlot positions);

}  // namespace assay::ops
