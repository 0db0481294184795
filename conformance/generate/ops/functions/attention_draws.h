#pragma once

#include "conformance/generate/layer_builder.h"
#include "engine/ops/functions/attention_parts.h"

// What the generators of the attention operators share.
namespace assay {

struct AttentionForm {
  bool groups_heads = false;
  bool has_past = false;
  bool is_self_attention = false;  // As many new keys as queries.
  bool has_one_head_size = false;
  int64_t head_step = 1;  // Head sizes are multiples of it.
};

// A large case has more keys or more queries than one tile of a flash kernel holds. On a GPU that is 64 to 256. On a
// CPU the keys and values of a tile fill a quarter of the second-level cache, which a large case can exceed for 2 MiB.
ops::AttentionSizes draw_attention_sizes(LayerBuilder& s, const AttentionForm& form);

// Adds the queries as [batch, tokens, heads * size], or if `is_split` as [batch, heads, tokens, size]. In a graph they
// are another layer's output, and `sizes` changes to fit it.
OutputSlot draw_queries(LayerBuilder& s, ops::AttentionSizes& sizes, const AttentionForm& form, bool is_split);

// Mostly the default, which is none.
std::optional<float> draw_attention_scale(LayerBuilder& s);
// Mostly none, which is 0. A cap is low enough to bend the scores.
float draw_softcap(LayerBuilder& s);
// The scores' shape, with the batch or the heads perhaps at 1.
Shape draw_bias_shape(Draw& draw, const ops::AttentionSizes& sizes);

// Rotations by drawn angles.
struct AngleTables {
  OutputSlot cos;
  OutputSlot sin;
};
AngleTables draw_angle_tables(LayerBuilder& s, const Shape& shape);

}  // namespace assay
