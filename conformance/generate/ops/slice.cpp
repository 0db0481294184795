#include "engine/ops/slice.h"

#include <algorithm>

#include "conformance/generate/lengths.h"
#include "conformance/generate/ops/families.h"
#include "engine/op/low_bit_history.h"
#include "engine/ops/pad.h"
#include "engine/ops/reverse_sequence.h"

namespace assay {
namespace {

struct Range {
  int64_t start;
  int64_t end;
  int64_t step;
};

// One of the spellings of a bound: plain, from the end, or out of range where that clamps to the same.
int64_t spell_bound(Draw& draw, int64_t index, int64_t extent, int64_t farthest) {
  if (index < 0) return draw.percent(50) ? -extent - draw.between(1, 3) : -farthest - 1;
  if (index >= extent) return draw.percent(60) ? extent + draw.between(0, 3) : farthest;
  return draw.percent(35) ? index - extent : index;
}

Range draw_range(LayerBuilder& s, int64_t extent, bool has_steps, int64_t farthest) {
  const int64_t step = has_steps ? s.draw.one_of<int64_t>({1, 1, 1, 2, 2, 3, -1, -1, -1, -2, -3, extent + 1}) : 1;
  if (extent == 0 || (!s.is_in_graph() && s.draw.percent(8))) {
    const int64_t start = s.draw.between(-2, extent + 1);
    const int64_t end = s.draw.between(-2, extent + 1);
    return {spell_bound(s.draw, start, extent, farthest), spell_bound(s.draw, end, extent, farthest), step};
  }
  const int64_t low = s.draw.percent(45) ? 0 : s.draw.between(0, extent - 1);
  const int64_t high = s.draw.percent(45) ? extent - 1 : s.draw.between(low, extent - 1);
  int64_t start = step > 0 ? low : high;
  if (start == (step > 0 ? 0 : extent - 1) && s.draw.percent(25)) start += step > 0 ? -1 : 1;
  return {spell_bound(s.draw, start, extent, farthest),
          spell_bound(s.draw, step > 0 ? high + 1 : low - 1, extent, farthest), step};
}

void slice(LayerBuilder& s) {
  const OutputSlot data = s.data(s.extents(s.rank(1, 6)), s.bits());
  const size_t rank = s.shape(data).size();
  const DType index_dtype = s.draw.percent(25) ? DType::i32 : DType::i64;
  const bool has_axes = s.draw.percent(75);
  const bool has_steps = s.draw.percent(70);
  const Ints axes = has_axes ? s.draw.axes(rank, 1 + s.draw.index(rank)) : identity_permutation(rank);

  Ints starts;
  Ints ends;
  Ints steps;
  for (const int64_t axis : axes) {
    const Range range = draw_range(s, s.shape(data)[axis], has_steps, highest_integer(index_dtype));
    starts.push_back(range.start);
    ends.push_back(range.end);
    steps.push_back(range.step);
  }
  s.emit(ops::Slice{}, {data, s.setting(starts, index_dtype), s.setting(ends, index_dtype),
                        has_axes ? s.setting(s.draw.spelling_of(axes, rank), index_dtype) : OutputSlot{},
                        has_steps ? s.setting(steps, index_dtype) : OutputSlot{}});
}

std::pair<int64_t, int64_t> draw_amounts(Draw& draw, ops::Pad::Mode mode, int64_t extent, bool crops,
                                         bool may_crop_all) {
  const bool repeats = mode != ops::Pad::Mode::constant;
  // Cropping past the far end takes the rest off the padding there.
  if (crops && may_crop_all && !repeats && draw.percent(10)) {
    const int64_t excess = draw.between(1, 2);
    const std::pair amounts{-extent - excess, excess + draw.between(1, 3)};
    return draw.percent(50) ? amounts : std::pair{amounts.second, amounts.first};
  }
  int64_t kept = extent;
  std::array<int64_t, 2> amounts{};
  for (int64_t& amount : amounts) {
    if (crops && kept > 1 && draw.percent(35))
      amount = -draw.between(1, std::min<int64_t>(3, kept - (repeats ? 1 : 0)));
    kept += amount;
  }
  // Reflecting or wrapping more than once is valid, but unusual.
  const int64_t once = mode == ops::Pad::Mode::reflect ? kept - 1 : mode == ops::Pad::Mode::wrap ? kept : 3;
  for (int64_t& amount : amounts) {
    if (amount != 0 || (repeats && kept == 0) || draw.percent(35)) continue;
    amount = draw.between(0, draw.percent(5) ? 7 : std::min<int64_t>(3, once));
  }
  return {amounts[0], amounts[1]};
}

void pad(LayerBuilder& s) {
  const OutputSlot data = s.data(s.extents(s.rank(1, 5), 2048), s.bits());
  const size_t rank = s.shape(data).size();
  const auto mode = static_cast<ops::Pad::Mode>(s.draw.weighted({46, 18, 18, 18}));
  const bool has_axes = s.draw.percent(30);
  const bool crops = s.draw.percent(20);
  const bool spatial_only = rank > 2 && s.draw.percent(s.is_in_graph() ? 70 : 30);
  const Ints axes = has_axes ? s.draw.axes(rank, 1 + s.draw.index(rank)) : identity_permutation(rank);

  Ints pads(2 * axes.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    if ((spatial_only && axes[i] < 2) || (s.size == SizeClass::huge && i > 1)) continue;
    std::tie(pads[i], pads[axes.size() + i]) =
        draw_amounts(s.draw, mode, s.shape(data)[axes[i]], crops, !s.is_in_graph());
  }
  const bool has_value = mode == ops::Pad::Mode::constant && s.draw.percent(55);
  const DType axes_dtype = s.draw.percent(25) ? DType::i32 : DType::i64;
  s.emit(ops::Pad{mode}, {data, s.setting(pads), has_value ? s.parameter(Shape{}, s.bits()) : OutputSlot{},
                          has_axes ? s.setting(s.draw.spelling_of(axes, rank), axes_dtype) : OutputSlot{}});
}

void reverse_sequence(LayerBuilder& s) {
  const OutputSlot data = s.data(s.extents(s.rank(2, 5)), s.bits());
  const int64_t batch_axis = s.draw.between(0, 1);
  const Samples lengths = draw_lengths(s, DType::i64, s.shape(data)[batch_axis], s.shape(data)[1 - batch_axis]);
  s.emit(ops::ReverseSequence{batch_axis, 1 - batch_axis}, {data, s.parameter(lengths)});
}

}  // namespace

Generators slice_generators() {
  return {{"Slice", slice}, {"Pad", pad, movable_dtypes}, {"ReverseSequence", reverse_sequence}};
}

}  // namespace assay
