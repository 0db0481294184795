#include "engine/ops/join.h"

#include <algorithm>

#include "conformance/generate/ops/families.h"

namespace assay {
namespace {

// Kernels that pass their inputs as arguments change their method past a handful.
size_t draw_count(LayerBuilder& s) {
  if (!s.is_in_graph() && s.size == SizeClass::tiny && s.draw.percent(6)) return s.draw.one_of({8, 9, 17, 33});
  return 1 + s.draw.weighted({10, 45, 30, 10, 5});
}

// The data at any position among `count` inputs, and sometimes at several.
template <class OtherShape>
LayerBuilder::Slots draw_inputs(LayerBuilder& s, OutputSlot data, OtherShape other_shape) {
  LayerBuilder::Slots inputs(draw_count(s));
  inputs[s.draw.index(inputs.size())] = data;
  for (OutputSlot& input : inputs) {
    if (!input) input = s.draw.percent(10) ? data : s.operand(other_shape(), s.bits());
  }
  return inputs;
}

void concat(LayerBuilder& s) {
  const OutputSlot data = s.data(s.extents(s.rank(1, 6), 4096), s.bits());
  Shape shape = s.shape(data);
  const size_t axis = s.draw.index(shape.size());
  const int64_t extent = shape[axis];
  const LayerBuilder::Slots inputs = draw_inputs(s, data, [&] {
    shape[axis] = s.draw.percent(45)   ? extent
                  : s.draw.percent(10) ? 0
                                       : s.draw.between(1, std::min<int64_t>(extent, 16) + 1);
    return shape;
  });
  s.emit(ops::Concat{s.draw.spelling_of(static_cast<int64_t>(axis), shape.size())}, inputs);
}

void stack(LayerBuilder& s) {
  const OutputSlot data = s.data(s.extents(s.rank(0, 5), 4096), s.bits());
  const LayerBuilder::Slots inputs = draw_inputs(s, data, [&] { return s.shape(data); });
  s.emit(ops::Stack{s.draw.axis(s.shape(data).size() + 1)}, inputs);
}

void split(LayerBuilder& s) {
  const OutputSlot data = s.data(s.extents(s.rank(1, 6)), s.bits());
  const size_t rank = s.shape(data).size();
  const int64_t axis = s.draw.axis(rank);
  const int64_t extent = s.shape(data)[checked_axis(axis, rank)];
  auto count = static_cast<int64_t>(draw_count(s));

  if (extent > 0 && s.draw.percent(45)) {
    while (ceil_div(extent, count) * (count - 1) >= extent) --count;  // Until the last part has an element.
    s.emit(ops::Split{axis, count}, {data}, count);
    return;
  }
  if (s.draw.percent(80)) count = std::clamp<int64_t>(extent, 1, count);
  Ints sizes(count, extent >= count && s.draw.percent(85) ? 1 : 0);
  int64_t left = extent - sizes[0] * count;
  for (const int64_t part : s.draw.permutation(count)) {
    const int64_t share = s.draw.between(0, left);
    sizes[part] += share;
    left -= share;
  }
  sizes[s.draw.index(count)] += left;
  s.emit(ops::Split{axis}, {data, s.setting(sizes)}, count);
}

}  // namespace

Generators join_generators() { return {{"Concat", concat}, {"Stack", stack}, {"Split", split}}; }

}  // namespace assay
