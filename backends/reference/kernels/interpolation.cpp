#include "backends/reference/kernels/interpolation.h"

#include <algorithm>

namespace assay::reference {
namespace {

using Beyond = SampledAxis::Beyond;

// In pixels. Past this a sample could be nearly any of its surroundings.
constexpr double largest_position_error = 2;

struct SampleFilter {
  double (*weight)(double distance);
  double reach;
  double steepest_slope;
  double roundings;  // Of 1, in computing and applying a weight.
};

constexpr SampleFilter linear_filter{[](double d) { return std::max(1 - d, 0.0); }, 1, 1, 2};
// Keys's, with a = -0.75. Its outer piece is a difference of terms of up to 15.
constexpr SampleFilter cubic_filter{[](double d) {
                                      if (d <= 1) return (1.25 * d - 2.25) * d * d + 1;
                                      return d < 2 ? ((-0.75 * d + 3.75) * d - 6) * d + 3 : 0;
                                    },
                                    2, 1.35, 24};

int64_t mirror_period(const SampledAxis& axis) {
  return std::max<int64_t>(1, 2 * (axis.beyond == Beyond::mirror_at_centres ? axis.extent - 1 : axis.extent));
}

// -1 for a zero.
int64_t pixel_at(const SampledAxis& axis, int64_t index) {
  if (axis.beyond == Beyond::zeros) return index >= 0 && index < axis.extent ? index : -1;
  if (axis.beyond == Beyond::border) return std::clamp<int64_t>(index, 0, axis.extent - 1);
  const int64_t period = mirror_period(axis);
  const int64_t folded = (index % period + period) % period;
  return folded < axis.extent ? folded : period - folded - (axis.beyond == Beyond::mirror_at_edges ? 1 : 0);
}

// A position near the image that gives the same sample.
std::optional<Position> nearby(const SampledAxis& axis, Position position) {
  if (!std::isfinite(position.value)) return std::nullopt;
  const double far = static_cast<double>(axis.extent) + cubic_filter.reach;
  if (axis.beyond != Beyond::zeros && axis.beyond != Beyond::border) {
    position.value = std::fmod(position.value, static_cast<double>(2 * mirror_period(axis)));
  } else if (std::abs(position.value) - position.error > far) {
    position = {std::copysign(far, position.value)};
  }
  return position.error <= largest_position_error ? std::optional(position) : std::nullopt;
}

AxisTaps filter_taps(const SampledAxis& axis, const SampleFilter& filter, Position given, double unit) {
  const std::optional<Position> position = nearby(axis, given);
  if (!position) return std::nullopt;
  const auto [centre, error] = *position;
  const double reach = filter.reach + error;
  std::vector<AxisTap> taps;
  for (auto index = static_cast<int64_t>(std::floor(centre - reach)) + 1; static_cast<double>(index) < centre + reach;
       ++index) {
    const int64_t pixel = pixel_at(axis, index);
    if (pixel < 0) continue;
    taps.push_back({pixel, filter.weight(std::abs(static_cast<double>(index) - centre)),
                    filter.steepest_slope * error + filter.roundings * unit});
  }
  return taps;
}

}  // namespace

AxisTaps SampledAxis::linear(Position position, double unit) const {
  return filter_taps(*this, linear_filter, position, unit);
}
AxisTaps SampledAxis::cubic(Position position, double unit) const {
  return filter_taps(*this, cubic_filter, position, unit);
}

Ints SampledAxis::nearest(Position position) const {
  const std::optional<Position> near = nearby(*this, position);
  if (!near) return {};
  const auto [centre, error] = *near;
  // Mirroring before or after rounding can send a tie to different pixels, and ONNX does not say which comes first.
  const bool is_mirrored =
      beyond == Beyond::mirror_at_edges && (position.value < 0 || position.value > static_cast<double>(extent - 1));
  const double doubt = std::max(error, is_mirrored ? 0x1p-20 : 0);
  Ints pixels{pixel_at(*this, std::llrint(centre))};
  for (int64_t index = std::llrint(centre - doubt); index <= std::llrint(centre + doubt); ++index) {
    if (pixel_at(*this, index) != pixels[0]) pixels.push_back(pixel_at(*this, index));
  }
  return pixels;
}

Position SampledAxis::clamped(Position position) const {
  const double inside = std::clamp(position.value, 0.0, static_cast<double>(extent - 1));
  return {inside, std::max(0.0, position.error - std::abs(inside - position.value))};
}

}  // namespace assay::reference
