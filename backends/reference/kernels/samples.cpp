#include "backends/reference/kernels/samples.h"

#include <algorithm>
#include <cmath>

namespace assay::reference {
namespace {

using ops::Resize;
using ops::ResizeAxis;

constexpr double unit = 0x1p-24;

// How far f32 may put a position from its true place. It is 0 where the usual ways to work it out are all exact, which
// is what makes a tie one that a backend must break rightly.
double slack_of(const ResizeAxis& axis, int64_t i) {
  const auto index = static_cast<float>(static_cast<double>(i) + axis.shift);
  const auto multiplier = static_cast<float>(axis.multiplier);
  const auto divisor = static_cast<float>(axis.divisor);
  const double position = axis.position(i);
  const auto is_exact = [&](float scaled) { return scaled + static_cast<float>(axis.offset) == position; };
  // A scale that is the ratio of the extents may be taken as that, and the product with an extent is longer.
  const auto input = static_cast<double>(axis.input);
  const auto output = static_cast<double>(axis.output);
  const bool is_exact_by_extents = axis.multiplier * output != axis.divisor * input ||
                                   is_exact(index * static_cast<float>(input) / static_cast<float>(output));
  if (is_exact_by_extents && is_exact(index * multiplier / divisor) && is_exact(index * (multiplier / divisor)) &&
      (multiplier == 0 || is_exact(index / (divisor / multiplier)))) {
    return 0;
  }
  // A product, a quotient that counts as four roundings, the scale's own, and a sum. An offset other than a half is
  // itself worked out from numbers as large as the extent.
  const bool has_plain_offset = axis.offset == 0 || axis.offset == -0.5;
  const double offset = std::abs(axis.offset) + (has_plain_offset ? 0 : input);
  return 8 * unit * (std::abs(position - axis.offset) + offset);
}

struct Filter {
  bool is_cubic;
  double a;

  double radius() const { return is_cubic ? 2 : 1; }
  double steepest() const { return is_cubic ? 1.5 + std::abs(a) : 1; }

  double weight(double d) const {
    if (d >= radius()) return 0;
    if (!is_cubic) return 1 - d;
    return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : ((a * d - 5 * a) * d + 8 * a) * d - 4 * a;
  }

  // The polynomial's terms cancel, and each rounds twice or so. The linear weight's error stands in for that of
  // x0 + t * (x1 - x0), in which an element's rounding does not shrink with its weight.
  double roundings(double d) const {
    if (!is_cubic) return 2;
    return 2 * (d <= 1 ? 6 + 2 * std::abs(a) : std::abs(a) * (((d + 5) * d + 8) * d + 4));
  }
};

std::vector<Sample::Term> filtered(const Resize& op, const ResizeAxis& axis, double position, double slack) {
  const Filter filter{op.mode == Resize::Mode::cubic, op.cubic_a};
  // A cubic's weight at its very radius is 0 only before rounding, so that tap counts too.
  const double reach = filter.radius() * axis.stretch + std::max(slack, filter.is_cubic ? unit : 0);
  std::vector<Sample::Term> terms;
  double total = 0;
  double total_error = 0;
  for (auto at = static_cast<int64_t>(std::floor(position - reach)) + 1; static_cast<double>(at) < position + reach;
       ++at) {
    if (op.exclude_outside && (at < 0 || at >= axis.input)) continue;
    const double distance = std::abs(static_cast<double>(at) - position) / axis.stretch;
    // A stretched filter's argument is rounded too.
    const double shift = slack / axis.stretch + (axis.stretch > 1 ? 6 * unit * distance : unit * distance);
    terms.push_back({std::clamp<int64_t>(at, 0, axis.input - 1), filter.weight(distance),
                     filter.steepest() * shift + filter.roundings(distance) * unit});
    total += terms.back().weight;
    total_error += terms.back().error + unit * std::abs(total);
  }
  if (axis.stretch == 1 && !op.exclude_outside) return terms;
  for (Sample::Term& term : terms) {
    term.weight /= total;
    term.error =
        (term.error + std::abs(term.weight) * total_error) / std::abs(total) + 4 * unit * std::abs(term.weight);
  }
  return terms;
}

}  // namespace

std::vector<Sample> samples_of(const Resize& op, const ResizeAxis& axis, bool is_filtered) {
  const auto last = static_cast<double>(axis.input - 1);
  const auto is_outside = [&](double position) { return op.crops() && (position < 0 || position > last); };
  std::vector<Sample> samples(axis.output);
  for (int64_t i = 0; i < axis.output; ++i) {
    const double position = axis.position(i);
    const double slack = axis.is_untouched() ? 0 : slack_of(axis, i);
    Sample& sample = samples[i];
    sample.is_outside = is_outside(position);
    sample.is_on_border = is_outside(position - slack) != is_outside(position + slack);
    const int64_t nearest = op.nearest(position, axis.input);
    if (op.mode == Resize::Mode::nearest) {
      for (int64_t at = op.nearest(position - slack, axis.input); at <= op.nearest(position + slack, axis.input);
           ++at) {
        if (at != nearest) sample.rivals.push_back(at);
      }
    }
    if ((sample.is_outside && !sample.is_on_border) || op.mode == Resize::Mode::nearest || !is_filtered) {
      sample.terms = {{nearest, 1, 0}};
    } else {
      sample.terms = filtered(op, axis, position, slack);
    }
  }
  return samples;
}

}  // namespace assay::reference
