#include "backends/reference/kernels/sampling.h"

namespace assay::reference {
namespace {

// The offsets within a channel that may be nearest to a point, as SampledAxis::nearest gives them for one axis.
Ints nearest_pixel_offsets(const ops::GridSample& op, const Shape& image, std::span<const Position> point) {
  Ints offsets{0};
  for (size_t axis = 0; axis < point.size(); ++axis) {
    const int64_t extent = image[2 + axis];
    Ints product;
    for (const int64_t pixel : grid_axis(op, extent).nearest(point[axis])) {
      for (const int64_t offset : offsets) product.push_back(pixel < 0 || offset < 0 ? -1 : offset * extent + pixel);
    }
    offsets = std::move(product);
  }
  return offsets;
}

}  // namespace

SampledAxis grid_axis(const ops::GridSample& op, int64_t extent) {
  using Beyond = SampledAxis::Beyond;
  switch (op.padding) {
    case ops::GridSample::Padding::zeros: return {extent, Beyond::zeros};
    case ops::GridSample::Padding::border: return {extent, Beyond::border};
    default: return {extent, op.align_corners ? Beyond::mirror_at_centres : Beyond::mirror_at_edges};
  }
}

AxisTaps grid_taps(const ops::GridSample& op, int64_t extent, Position position, double unit, Call& call) {
  const SampledAxis axis = grid_axis(op, extent);
  if (op.mode == ops::GridSample::Mode::linear) return axis.linear(position, unit);
  if (op.padding != ops::GridSample::Padding::border) return axis.cubic(position, unit);
  const double overhang = std::abs(axis.clamped(position).value - position.value);
  const double past_border = overhang - (op.align_corners ? 0 : 0.5);
  if (past_border + position.error <= 0 || call.takes_alternative(Convention::grid_sample_cubic_border)) {
    return axis.cubic(position, unit);
  }
  // Right on the border, either answer is right.
  if (past_border <= position.error) position.error += 2 * overhang;
  return axis.cubic(past_border > 0 ? axis.clamped(position) : position, unit);
}

void copy_nearest_pixels(const ops::GridSample& op, const std::vector<Position>& positions, Call& call) {
  const Shape& image = call.inputs.shape(ops::GridSample::x);
  const int64_t rank = std::ssize(image) - 2;
  const int64_t pixels = extent_between(image, 2, image.size());
  const int64_t points = extent_between(call.node.output().shape, 2, image.size());
  std::vector<Ints> nearest;
  nearest.reserve(image[0] * points);
  for (int64_t point = 0; point < image[0] * points; ++point) {
    nearest.push_back(nearest_pixel_offsets(op, image, std::span(positions).subspan(point * rank, rank)));
  }
  const auto offsets_for = [&](int64_t to) -> const Ints& {
    return nearest[to / points / image[1] * points + to % points];
  };
  const int64_t count = call.node.output().size();
  for (int64_t to = 0; to < count; ++to) {
    const Ints& offsets = offsets_for(to);
    if (!offsets.empty() && offsets[0] >= 0) call.copy(0, to, 0, to / points * pixels + offsets[0], 1);
  }
  for (int64_t to = 0; to < count; ++to) {
    const Ints& offsets = offsets_for(to);
    if (offsets.empty()) call.leave_undefined(0, to);
    // The padding's zero may come from a product, and then has either sign.
    for (size_t i = 0; i < offsets.size(); ++i) {
      if (offsets[i] < 0) {
        call.may_also_be(0, to, 0);
      } else if (i > 0) {
        call.may_also_copy(0, to, 0, to / points * pixels + offsets[i]);
      }
    }
  }
}

// A sample more than a pixel outside the image is 0, and a nearer one moves to the border.
AxisTaps region_taps(int64_t extent, Position start, Position size, double fraction, double unit) {
  const Position position{
      start.value + fraction * size.value,
      start.error + fraction * size.error + unit * (2 * std::abs(start.value) + 10 * fraction * std::abs(size.value))};
  const double outside = std::max(-1 - position.value, position.value - static_cast<double>(extent));
  if (outside > position.error) return std::vector<AxisTap>();
  const SampledAxis axis{extent};
  AxisTaps taps = axis.linear(axis.clamped(position), unit);
  if (!taps || outside + position.error <= 0) return taps;
  for (AxisTap& tap : *taps) tap = {tap.pixel, outside > 0 ? 0 : tap.weight, tap.error + tap.weight};
  return taps;
}

std::optional<int64_t> samples_per_bin(const ops::RoiAlign& op, Position size, int64_t bins, double unit) {
  if (op.sampling_ratio > 0) return op.sampling_ratio;
  const double error = size.error + (std::trunc(size.value) == size.value ? 0 : 2 * unit * std::abs(size.value));
  const double fewest = std::max(0.0, std::ceil((size.value - error) / static_cast<double>(bins)));
  const double most = std::ceil((size.value + error) / static_cast<double>(bins));
  if (!(most <= fewest && most <= ops::RoiAlign::most_samples)) return std::nullopt;
  return static_cast<int64_t>(fewest);
}

}  // namespace assay::reference
