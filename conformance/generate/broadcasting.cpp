#include "conformance/generate/broadcasting.h"

namespace assay {

Shape draw_narrower(Draw& draw, const Shape& target) {
  enum Pattern : size_t { same, single, per_channel, last_axis, scattered };
  const size_t pattern = draw.weighted({35, 12, 18, 10, 25});
  if (pattern == same) return target;

  Shape shape = target;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const bool is_kept = pattern == scattered
                             ? draw.percent(55)
                             : axis == (pattern == per_channel ? 1 : shape.size() - 1) && pattern != single;
    if (!is_kept) shape[axis] = 1;
  }
  while (!shape.empty() && shape.front() == 1 && draw.percent(75)) shape.erase(shape.begin());
  return shape;
}

Shape draw_partner(Draw& draw, const Shape& other) {
  constexpr int64_t most_elements = 2048;
  Shape shape = draw_narrower(draw, other);
  if (element_count(other) > most_elements || !draw.percent(30)) return shape;
  const size_t missing = other.size() - shape.size();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (other[missing + axis] == 1) shape[axis] = draw.between(1, 3);
  }
  if (missing == 0 && shape.size() < 5 && draw.percent(50)) shape.insert(shape.begin(), draw.between(1, 3));
  return shape;
}

}  // namespace assay
