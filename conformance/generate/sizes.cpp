#include "conformance/generate/sizes.h"

#include <algorithm>

namespace assay {
namespace {

int64_t tiny_extent(Draw& draw) { return 1 + static_cast<int64_t>(draw.weighted({18, 26, 24, 14, 10, 4, 4})); }

int64_t vector_extent(Draw& draw) {
  if (draw.percent(25)) return draw.between(8, 65);
  const int64_t width = draw.one_of({8, 8, 16, 16, 16, 32, 32, 64});
  return width + draw.one_of({-1, 0, 0, 1, 1, 3});
}

int64_t class_extent(Draw& draw, SizeClass size) {
  switch (size) {
    case SizeClass::tiny: return tiny_extent(draw);
    case SizeClass::vector: return vector_extent(draw);
    case SizeClass::empty: return 0;
    default: break;
  }
  const int64_t threshold = size == SizeClass::huge ? 65536 : int64_t{128} << draw.between(0, 5);
  return threshold + draw.one_of({-1, 0, 1, 1, 37});
}

}  // namespace

SizeClass draw_size_class(Draw& draw) { return static_cast<SizeClass>(draw.weighted({640, 250, 72, 8, 30})); }

Ints draw_extents(Draw& draw, SizeClass size, size_t count, int64_t most) {
  if (count == 0) return {};
  const bool mixes_widths = size == SizeClass::vector || size == SizeClass::large;
  Ints others(count - 1);
  for (int64_t& extent : others) extent = mixes_widths && draw.percent(40) ? vector_extent(draw) : tiny_extent(draw);

  const int64_t leading = class_extent(draw, size);
  // Equal extents hide a confusion of axes from every check of shapes.
  if (size <= SizeClass::vector && draw.percent(12)) {
    for (int64_t& extent : others) extent = draw.percent(80) ? leading : extent;
  }
  while (element_count(others) > std::max<int64_t>(1, most / std::max<int64_t>(1, leading))) {
    int64_t& largest = *std::max_element(others.begin(), others.end());
    largest = (largest + 1) / 2;
  }
  // Vector code runs along the last axis, so that is the likeliest to be the long one.
  const bool is_last = mixes_widths && draw.percent(35);
  others.insert(is_last ? others.end() : others.begin() + draw.between(0, std::ssize(others)), leading);
  return others;
}

}  // namespace assay
