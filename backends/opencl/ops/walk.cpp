#include "backends/opencl/ops/walk.h"

#include <algorithm>
#include <bit>

#include "engine/base/error.h"

namespace assay::opencl {
namespace {

bool steps_as_one(const Route::Axis& outer, const Route::Axis& inner) {
  return std::equal(outer.step.begin(), outer.step.end(), inner.step.begin(),
                    [&](int64_t outer_step, int64_t inner_step) { return outer_step == inner_step * inner.extent; });
}

bool moves_in_pairs(const Route& route, size_t offsets) {
  if (route.axes.empty() || route.axes.back().extent % 2 != 0) return false;
  for (size_t i = 0; i < route.first.size(); ++i) {
    if (route.axes.back().step[i] != (i < offsets ? 1 : 0)) return false;
  }
  for (size_t i = 0; i < offsets; ++i) {
    const auto is_odd = [&](const Route::Axis& axis) { return axis.step[i] % 2 != 0; };
    if (route.first[i] % 2 != 0 || std::any_of(route.axes.begin(), route.axes.end() - 1, is_odd)) return false;
  }
  return true;
}

Divisor divisor_of(int64_t number) {
  if (number < 2) return {};
  const int shift = static_cast<int>(std::bit_width<uint64_t>(number - 1)) - 1;
  return {static_cast<unsigned>(ceil_div(int64_t{1} << (32 + shift), number)), shift};
}

}  // namespace

int narrow(int64_t number) {
  constexpr int64_t limit = int64_t{1} << 30;
  if (number <= -limit || number >= limit) {
    throw Unsupported(Why::shape, text("the kernels take sizes and offsets below 2^30, and this needs {}", number));
  }
  return static_cast<int>(number);
}

int team_lanes(int64_t sums, int64_t terms, bool terms_are_adjacent, const DeviceTraits& device) {
  // A CPU gains nothing from a team: it runs a work-group's items one after another.
  constexpr int64_t sums_that_fill_a_gpu = 1 << 14;
  if (device.is_cpu || (!terms_are_adjacent && sums >= sums_that_fill_a_gpu)) return 1;
  constexpr int64_t fewest_terms_for_a_lane = 4;
  const int64_t most_lanes = device.fitted_group(32);
  return static_cast<int>(
      std::bit_floor<uint64_t>(std::clamp<int64_t>(terms / fewest_terms_for_a_lane, 1, most_lanes)));
}

Route Route::through(const Shape& shape, const std::vector<Ints>& strides) {
  Route route;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    route.axes.push_back({shape[axis], {}});
    for (size_t i = 0; i < strides.size(); ++i) route.axes.back().step.at(i) = strides[i][axis];
  }
  return route;
}

void Route::simplify() {
  std::vector<Axis> joined;
  for (const Axis& axis : axes) {
    if (axis.extent == 1) continue;
    if (!joined.empty() && steps_as_one(joined.back(), axis)) {
      joined.back() = {joined.back().extent * axis.extent, axis.step};
    } else {
      joined.push_back(axis);
    }
  }
  axes = std::move(joined);
}

int Route::widen(size_t offsets, size_t width) {
  constexpr size_t widest = 16;
  simplify();
  for (; width < widest && moves_in_pairs(*this, offsets); width *= 2) {
    axes.back().extent /= 2;
    for (size_t i = 0; i < offsets; ++i) {
      first[i] /= 2;
      for (size_t axis = 0; axis + 1 < axes.size(); ++axis) axes[axis].step[i] /= 2;
    }
  }
  return static_cast<int>(width);
}

Run Route::take_run() {
  const auto axis = std::ranges::find_if(axes, [](const Axis& each) { return each.extent % RUN_LENGTH == 0; });
  if (axis == axes.end()) return {.length = 1};
  axis->extent /= RUN_LENGTH;
  Run run{.length = RUN_LENGTH};
  std::ranges::transform(axis->step, run.step, [&](int64_t step) { return narrow(step * axis->extent); });
  return run;
}

Walk Route::walk() const {
  Route simple = *this;
  simple.simplify();
  if (simple.axes.size() > MAX_AXES) {
    throw Unsupported(Why::shape, text("the kernels take {} axes that cannot be joined, and this needs {}",
                                       int{MAX_AXES}, simple.axes.size()));
  }

  Walk walk{.count = 1};
  std::ranges::transform(first, walk.first, narrow);
  for (auto axis = simple.axes.rbegin(); axis != simple.axes.rend(); ++axis, ++walk.rank) {
    walk.extent[walk.rank] = narrow(axis->extent);
    walk.by_extent[walk.rank] = divisor_of(axis->extent);
    walk.count = narrow(walk.count * axis->extent);
    std::ranges::transform(axis->step, walk.step[walk.rank], narrow);
  }
  return walk;
}

}  // namespace assay::opencl
