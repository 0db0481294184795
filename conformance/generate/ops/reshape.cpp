#include "engine/ops/reshape.h"

#include <algorithm>

#include "conformance/generate/ops/families.h"
#include "engine/op/low_bit_history.h"
#include "engine/ops/transpose.h"

namespace assay {
namespace {

OutputSlot any_data(LayerBuilder& s, size_t most_rank = 6) { return s.data(s.extents(s.rank(0, most_rank)), s.bits()); }

void identity(LayerBuilder& s) { s.emit(ops::Identity{}, {any_data(s)}); }

void transpose(LayerBuilder& s) {
  const OutputSlot data = any_data(s);
  s.emit(ops::Transpose{s.draw.percent(10) ? Permutation{} : s.draw.permutation(s.shape(data).size())}, {data});
}

Shape draw_shape_holding(Draw& draw, int64_t count, size_t rank) {
  Shape shape(rank, 1);
  const Permutation order = draw.permutation(rank);
  for (size_t i = 0; i < rank; ++i) {
    int64_t& extent = shape[order[i]];
    extent = i + 1 == rank ? count : count == 0 ? draw.between(1, 3) : draw.divisor_of(count);
    if (count > 0) count /= extent;
  }
  return shape;
}

void reshape(LayerBuilder& s) {
  const OutputSlot data = any_data(s);
  const Shape& old_shape = s.shape(data);
  const int64_t count = element_count(old_shape);
  Shape shape = draw_shape_holding(s.draw, count, s.draw.between(count == 1 ? 0 : 1, 5));

  const bool allow_zero = count == 0 ? s.draw.percent(60) : s.draw.percent(15);
  if (count == 0 && !allow_zero) {
    *std::find(shape.begin(), shape.end(), 0) = -1;
  } else if (count > 0 && !shape.empty()) {
    for (size_t axis = 0; axis < std::min(shape.size(), old_shape.size()) && !allow_zero; ++axis) {
      if (shape[axis] == old_shape[axis] && s.draw.percent(60)) shape[axis] = 0;
    }
    if (s.draw.percent(40)) shape[s.draw.index(shape.size())] = -1;
  }
  s.emit(ops::Reshape{allow_zero}, {data, s.setting(shape)});
}

void flatten(LayerBuilder& s) {
  const OutputSlot data = any_data(s);
  const int64_t rank = std::ssize(s.shape(data));
  s.emit(ops::Flatten{s.draw.between(-rank, rank)}, {data});
}

void squeeze(LayerBuilder& s) {
  const size_t rank = s.rank(0, 6);
  const size_t ones = rank == 0 ? 0 : s.draw.between(1, static_cast<int64_t>(std::min<size_t>(rank, 3)));
  Shape proposal = s.extents(rank - ones);
  while (proposal.size() < rank) proposal.insert(proposal.begin() + s.draw.between(0, std::ssize(proposal)), 1);
  const OutputSlot data = s.data(proposal, s.bits());

  Ints axes = s.draw.axes(rank, rank);
  std::erase_if(axes, [&](int64_t axis) { return s.shape(data)[axis] != 1 || s.draw.percent(25); });
  s.emit(ops::Squeeze{}, {data, axes.empty() ? OutputSlot{} : s.setting(s.draw.spelling_of(axes, rank))});
}

void unsqueeze(LayerBuilder& s) {
  const OutputSlot data = any_data(s, 5);
  const size_t added = 1 + s.draw.weighted({60, 30, 10});
  const size_t rank = s.shape(data).size() + added;
  s.emit(ops::Unsqueeze{}, {data, s.setting(s.draw.spelling_of(s.draw.axes(rank, added), rank))});
}

}  // namespace

// Only Transpose gets the low-bit types, since it alone must take packed bytes apart.
Generators reshape_generators() {
  return {{"Identity", identity}, {"Transpose", transpose, movable_dtypes},
          {"Reshape", reshape},   {"Flatten", flatten, {}, 60},
          {"Squeeze", squeeze},   {"Unsqueeze", unsqueeze}};
}

}  // namespace assay
