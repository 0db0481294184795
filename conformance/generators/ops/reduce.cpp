#include "engine/ops/reduce.h"

#include <algorithm>

#include "conformance/generators/ops/families.h"

namespace assay {
namespace {

using Function = ops::Reduce::Function;

Values draw_values(Sketch& s, Function function, int64_t count) {
  if (is_float(s.dtype)) return s.numbers();
  if (function == Function::max) return Values::anything();
  const int64_t bound = s.draw.percent(50) ? 9 : highest_integer(s.dtype) / (count + 1);
  return Values::whole(-bound, bound);
}

void reduce(Sketch& s, ops::Reduce op) {
  const Shape proposal = s.extents(s.rank(0, 6));
  const OutputSlot data = s.data(proposal, draw_values(s, op.function, element_count(proposal)));
  const Shape& shape = s.shape(data);
  op.keep_dims = s.draw.percent(55);
  op.noop_with_empty_axes = s.draw.percent(20);

  Ints axes;
  if (!shape.empty() && s.draw.percent(85)) {
    const size_t count = s.draw.percent(55) ? 1 : 1 + s.draw.index(shape.size());
    axes = s.draw.axes(shape.size(), count);
  }
  if (op.function == Function::mean && element_count(shape) == 0) {
    // The mean of nothing is undefined.
    std::erase_if(axes, [&](int64_t axis) { return shape[axis] == 0; });
    op.noop_with_empty_axes = op.noop_with_empty_axes || axes.empty();
  }
  const bool has_axes = !axes.empty() || s.draw.percent(40);
  s.emit(op, {data, has_axes ? s.setting(s.draw.spelling_of(axes, shape.size())) : OutputSlot{}});
}

}  // namespace

Generators reduce_generators() {
  Generators all;
  for (const ops::Reduce& op : ops::Reduce::family())
    all.push_back({op.schema().name, [op](Sketch& s) { reduce(s, op); }});
  return all;
}

}  // namespace assay
