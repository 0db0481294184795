#include "backends/reference/kernels/narrowing.h"

namespace assay::reference {
namespace {

std::optional<double> to_power_of_two(const Narrowing& narrow, double x) {
  using RoundMode = ops::Cast::RoundMode;
  if (std::signbit(x)) return std::nullopt;
  const double held = std::clamp(x, narrow.format.decode(0), narrow.format.highest());
  if (held != x) return narrow.saturates ? held : undefined<double>();
  const double below = std::ldexp(1.0, std::ilogb(x));
  const bool rounds_up =
      narrow.round_mode == RoundMode::nearest ? x >= 1.5 * below : narrow.round_mode == RoundMode::up && x > below;
  return rounds_up ? 2 * below : below;
}

}  // namespace

std::optional<double> Narrowing::operator()(double x) const {
  using Kind = LowBitFloat::Kind;
  if (std::isnan(x)) return format.kind == Kind::finite ? std::nullopt : std::optional(x);
  if (format.kind == Kind::power_of_two) return to_power_of_two(*this, x);
  const double nearest = format.rounded(x);
  if (std::abs(nearest) <= format.highest()) return nearest;
  if (saturates || format.kind == Kind::finite) return std::copysign(format.highest(), x);
  return std::copysign(format.kind == Kind::ieee ? infinity : undefined<double>(), x);
}

std::vector<double> Narrowing::finite_results(Bounds bounds) const {
  const Narrowing saturating{format, true, round_mode};
  const double low = saturating(bounds.low).value_or(0);
  const double high = saturating(bounds.high).value_or(0);
  std::vector<double> results;
  for (unsigned pattern = 0; low < high && pattern < 1U << bits_of(format.dtype); ++pattern) {
    const double value = format.decode(pattern);
    if (value >= low && value <= high) results.push_back(value);
  }
  std::ranges::sort(results);
  return results;
}

}  // namespace assay::reference
