#include "backends/reference/kernels/random_draw.h"

#include <bit>
#include <numbers>
#include <numeric>
#include <random>

namespace assay::reference {
namespace {

using DrawFunction = ops::RandomDraw::Function;

// How far the share of n independent draws that fall into some range may be from its probability. A right backend
// exceeds it less than once in 10^12 times, by the inequalities of Hoeffding, and of Dvoretzky, Kiefer and Wolfowitz.
double largest_deviation(double n) { return std::sqrt(std::log(2e12) / (2 * n)); }

// A normal number lies farther out once in 10^18 times.
constexpr double most_deviations = 9;

double unit_draw(std::mt19937_64& random) { return (static_cast<double>(random() >> 12) + 0.5) * 0x1p-52; }

// Of Multinomial's classes, in one row.
std::vector<double> class_probabilities(const Tensor& logits, int64_t row) {
  const int64_t classes = logits.shape()[1];
  std::vector<double> weights(classes);
  for (int64_t k = 0; k < classes; ++k) weights[k] = logits.real(row * classes + k);
  const double peak = std::ranges::max(weights);
  double total = 0;
  for (double& weight : weights) total += weight = std::exp(weight - peak);
  for (double& weight : weights) weight /= total;
  return weights;
}

void draw_classes(const Tensor& logits, Tensor& y, std::mt19937_64& random) {
  const int64_t count = y.shape()[1];
  for (int64_t row = 0; row < y.shape()[0]; ++row) {
    std::vector<double> sums = class_probabilities(logits, row);
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    for (int64_t i = 0; i < count; ++i) {
      const auto found = std::lower_bound(sums.begin(), sums.end() - 1, unit_draw(random) * sums.back());
      y.set_integer(row * count + i, found - sums.begin());
    }
  }
}

void draw_own(const ops::RandomDraw& op, Call& call) {
  std::seed_seq seeds(call.node.label.begin(), call.node.label.end());
  std::mt19937_64 random(seeds);
  if (op.seed) random.seed(std::bit_cast<uint32_t>(*op.seed));
  Tensor& y = call.outputs[0];
  if (op.function == DrawFunction::multinomial) return draw_classes(call.values[0], y, random);
  for (int64_t i = 0; i < y.size(); ++i) {
    const double share = unit_draw(random);
    if (op.function == DrawFunction::bernoulli) {
      y.set_integer(i, share < call.values[0].real(i) ? 1 : 0);
    } else if (op.is_normal()) {
      y.set_real(
          i, op.mean + op.scale * std::sqrt(-2 * std::log(share)) * std::cos(2 * std::numbers::pi * unit_draw(random)));
    } else {
      y.set_real(i, op.low + share * (static_cast<double>(op.high) - op.low));
    }
  }
}

bool fits_continuous(const ops::RandomDraw& op, const Tensor& draws) {
  const double centre = op.is_normal() ? op.mean : (static_cast<double>(op.low) + op.high) / 2;
  const double reach = op.is_normal() ? most_deviations * op.scale : op.high - centre;
  const auto probability_below = [&](double x) -> double {
    if (std::abs(x - centre) >= reach) return x > centre ? 1 : 0;
    return op.is_normal() ? std::erfc((centre - x) / op.scale / std::numbers::sqrt2) / 2 : (x - op.low) / (2 * reach);
  };
  // Each draw is scaled and shifted in f32, and then stored.
  const double unit = draws.dtype() == DType::f16 ? 0x1p-10 : draws.dtype() == DType::bf16 ? 0x1p-7 : 0;
  const double least_slack = 0x1p-22 * (std::abs(centre) + reach) + (draws.dtype() == DType::f16 ? 0x1p-24 : 0x1p-126);

  std::vector<double> sorted = draws.reals();
  if (!std::ranges::all_of(sorted, [](double x) { return std::isfinite(x); })) return false;
  std::ranges::sort(sorted);
  const auto n = static_cast<double>(sorted.size());
  double rank = 0;
  for (const double x : sorted) {
    const double slack = least_slack + unit * std::abs(x);
    const bool is_too_high = probability_below(x - slack) > rank / n + largest_deviation(n);
    const bool is_too_low = probability_below(x + slack) < (rank + 1) / n - largest_deviation(n);
    if (std::abs(x - centre) > reach + slack || is_too_high || is_too_low) return false;
    ++rank;
  }
  return true;
}

// Low and high probabilities are counted apart, since their errors could cancel.
bool fits_bernoulli(const Tensor& probabilities, const Tensor& draws) {
  std::array<double, 2> counts{};
  std::array<double, 2> excesses{};
  for (int64_t i = 0; i < draws.size(); ++i) {
    const double p = probabilities.real(i);
    const double drawn = draws.real(i);
    if ((drawn != 0 && drawn != 1) || std::abs(drawn - p) == 1) return false;
    ++counts[p < 0.5 ? 0 : 1];
    excesses[p < 0.5 ? 0 : 1] += drawn - p;
  }
  const auto fits = [&](size_t i) {
    return counts[i] == 0 || std::abs(excesses[i]) / counts[i] <= largest_deviation(counts[i]);
  };
  return fits(0) && fits(1);
}

bool fits_multinomial(const Tensor& logits, const Tensor& draws) {
  const int64_t count = draws.shape()[1];
  const auto n = static_cast<double>(count);
  for (int64_t row = 0; row < draws.shape()[0]; ++row) {
    const std::vector<double> probabilities = class_probabilities(logits, row);
    std::vector<double> lacks = probabilities;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t drawn = draws.integer(row * count + i);
      if (drawn < 0 || drawn >= std::ssize(lacks) || probabilities[drawn] == 0) return false;
      lacks[drawn] -= 1 / n;
    }
    std::partial_sum(lacks.begin(), lacks.end(), lacks.begin());
    if (std::ranges::any_of(lacks, [&](double lack) { return std::abs(lack) > largest_deviation(n); })) return false;
  }
  return true;
}

// Whether the input describes a distribution, and is the same on every backend.
bool has_known_distribution(const ops::RandomDraw& op, const Call& call) {
  for (int64_t i = 0; op.is_discrete() && i < call.values[0].size(); ++i) {
    const double x = call.values[0].real(i);
    const bool is_valid = op.function == DrawFunction::bernoulli ? x >= 0 && x <= 1 : x < infinity;
    const auto [low, high] = call.bounds(0, i);
    if (!is_valid || high - low > 0x1p-10) return false;
  }
  return true;
}

}  // namespace

void random_draw(const ops::RandomDraw& op, Call& call) {
  draw_own(op, call);
  const int64_t count = call.outputs[0].size();
  const Tensor* observed = has_known_distribution(op, call) ? call.observed(0) : nullptr;
  if (observed == nullptr) {
    for (int64_t i = 0; i < count; ++i) call.leave_undefined(0, i);
    return;
  }
  const bool fits = !op.is_discrete()                        ? fits_continuous(op, *observed)
                    : op.function == DrawFunction::bernoulli ? fits_bernoulli(call.values[0], *observed)
                                                             : fits_multinomial(call.values[0], *observed);
  if (fits) call.outputs[0] = *observed;
  for (int64_t i = 0; !fits && i < count; ++i) call.rests_on(0, i, Basis::distribution);
}

}  // namespace assay::reference
