#include "engine/ops/resize.h"

#include <algorithm>
#include <cmath>

#include "conformance/generate/ops/families.h"

namespace assay {
namespace {

using ops::Resize;

Resize draw_attributes(LayerBuilder& s) {
  Resize op;
  const bool is_real = is_float(s.dtype);
  if (is_real) op.mode = static_cast<Resize::Mode>(s.draw.weighted({40, 38, 22}));
  op.coordinates = static_cast<Resize::Coordinates>(s.draw.weighted({28, 10, 12, 18, 20, is_real ? 12 : 0}));
  if (op.mode == Resize::Mode::nearest) {
    op.rounding = static_cast<Resize::Rounding>(s.draw.between(0, 3));
  } else {
    op.antialias = s.draw.percent(22);
    op.exclude_outside = s.draw.percent(op.mode == Resize::Mode::cubic || op.antialias ? 35 : 8);
  }
  if (op.mode == Resize::Mode::cubic && s.draw.percent(40)) op.cubic_a = s.draw.one_of({-0.5F, -0.5F, -1.0F, -0.6F});
  if (op.crops() && s.draw.percent(70)) op.extrapolation_value = s.draw.one_of({10.0F, -0.5F});
  return op;
}

// Mostly those of an image in either layout.
Ints draw_resized_axes(Draw& draw, size_t rank) {
  if (rank < 3 || draw.percent(15)) return draw.axes(rank, 1 + draw.index(std::min<size_t>(rank, 3)));
  Ints axes = identity_permutation(rank - 2);
  const int64_t first = draw.percent(80) ? 2 : 1;
  for (int64_t& axis : axes) axis += first;
  return axes;
}

// Halves and doubles put samples exactly between two elements. The extent times the scale must leave an element, and
// must not lie so close to an integer that its floor depends on the precision.
float draw_scale(Draw& draw, int64_t extent, bool may_grow) {
  const float scale = may_grow && draw.percent(55) ? draw.one_of({2.0F, 2.0F, 2.0F, 3.0F, 4.0F, 1.5F, 2.5F, 1.3F, 1.0F})
                                                   : draw.one_of({0.5F, 0.5F, 0.25F, 0.75F, 0.6F, 0.4F, 1.0F});
  const double length = static_cast<double>(extent) * scale;
  return length >= 1 && std::floor(length) == std::floor(static_cast<float>(length)) ? scale : 1;
}

int64_t draw_size(Draw& draw, int64_t extent, bool may_grow) {
  if (extent == 0) return 0;
  switch (draw.weighted({40, 15, 10, 35})) {
    case 0: return static_cast<int64_t>(static_cast<float>(extent) * draw_scale(draw, extent, may_grow));
    case 1: return may_grow ? 2 * extent - 1 : (extent + 1) / 2;  // Ties, and exact hits, with aligned corners.
    case 2: return 1;
    default: return draw.between(1, may_grow ? 2 * extent + 2 : extent);
  }
}

OutputSlot real_setting(LayerBuilder& s, const std::vector<double>& values) {
  const Tensor list = Tensor::of_reals({DType::f32, {std::ssize(values)}}, values);
  return s.draw.percent(90) ? s.draft.constant(list) : s.draft.feed({list, list}, true);
}

OutputSlot draw_region(LayerBuilder& s, const Ints& listed, const Ints& resized) {
  std::vector<double> region(listed.size(), 0);
  region.resize(2 * listed.size(), 1);
  for (size_t i = 0; i < listed.size(); ++i) {
    if (std::count(resized.begin(), resized.end(), listed[i]) == 0) continue;
    region[i] = s.draw.one_of({0.0, 0.25, 0.4, -0.25, -0.3, 0.9});
    region[listed.size() + i] = s.draw.one_of({1.0, 0.75, 0.6, 1.25, 1.7, 0.125});
  }
  return real_setting(s, region);
}

void resize(LayerBuilder& s) {
  Resize op = draw_attributes(s);
  const size_t rank = s.is_in_graph() || s.draw.percent(45) ? s.rank(1, 5) : 4;
  const bool only_moves = op.mode == Resize::Mode::nearest && !op.crops();
  const OutputSlot x = s.data(s.extents(rank, 1024), only_moves ? s.bits() : s.numbers());
  const Shape shape = s.shape(x);
  const Ints resized = draw_resized_axes(s.draw, rank);
  const bool lists_axes = s.draw.percent(30);
  const Ints listed = lists_axes ? permuted(resized, s.draw.permutation(resized.size())) : identity_permutation(rank);
  if (lists_axes) op.axes = s.draw.spelling_of(listed, rank);

  // With a region, ONNX's text and its shape inference disagree on the extents that scales give.
  const bool is_scaled = !op.crops() && s.draw.percent(50);
  std::vector<double> scales(listed.size(), 1);
  Ints sizes;
  auto elements = static_cast<double>(element_count(shape));
  for (size_t i = 0; i < listed.size(); ++i) {
    const int64_t extent = shape[listed[i]];
    sizes.push_back(extent);
    if (std::count(resized.begin(), resized.end(), listed[i]) == 0) continue;
    const bool may_grow = elements <= 4096;
    scales[i] = draw_scale(s.draw, extent, may_grow);
    sizes[i] = draw_size(s.draw, extent, may_grow);
    elements *=
        is_scaled ? scales[i] : static_cast<double>(sizes[i]) / static_cast<double>(std::max<int64_t>(extent, 1));
  }
  if (!is_scaled && lists_axes && elements > 0 && s.draw.percent(50)) {
    op.aspect_ratio = s.size == SizeClass::tiny && s.draw.percent(50) ? Resize::AspectRatio::not_smaller
                                                                      : Resize::AspectRatio::not_larger;
  }
  s.emit(op, {x, op.crops() ? draw_region(s, listed, resized) : OutputSlot{},
              is_scaled ? real_setting(s, scales) : OutputSlot{}, is_scaled ? OutputSlot{} : s.setting(sizes)});
}

}  // namespace

Generators resize_generators() { return {{.op = "Resize", .add_layer = resize, .default_cases = 400}}; }

}  // namespace assay
