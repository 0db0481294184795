#include "conformance/oracle/spread.h"

#include <algorithm>
#include <cmath>

#include "conformance/case/random.h"
#include "engine/base/text.h"

namespace assay {
namespace {

using reference::ValueSet;

// The fewer the runs, the less sure their deviation is, and the more deviations a further run may be off. By Student's
// t, a right backend is past either of these about once in 50,000 times.
struct Effort {
  int runs;
  double deviations;
};
constexpr Effort usual_effort{8, 10};
constexpr Effort full_effort{32, 5};
constexpr double widest_gain = 1.0 / 8;
// An inexact result strays by at least this share of itself, which is thousands of times f32's rounding. Otherwise a
// small model's runs might flip no close choice, where a backend happens to flip one.
constexpr double least_stray = 0x1p-12;

// `place` is from 0 for the lowest result to 1 for the highest.
double pick(const ValueSet& results, double value, double place, Random& random) {
  const std::span<const ValueSet::Interval> intervals = results.intervals();
  std::vector<double> specials;
  if (results.has_plus_infinity) specials.push_back(reference::infinity);
  if (results.has_minus_infinity) specials.push_back(-reference::infinity);
  if (results.has_nan) specials.push_back(reference::undefined<double>());
  const int64_t choices = std::ssize(intervals) + std::ssize(specials);
  if (choices == 0) return value;
  const int64_t choice =
      std::clamp<int64_t>(static_cast<int64_t>(place * static_cast<double>(choices)), 0, choices - 1);
  if (choice >= std::ssize(intervals)) return specials[choice - intervals.size()];
  const double share = random.unit();
  return (1 - share) * intervals[choice].low + share * intervals[choice].high;
}

// `share` is of the radius, from -1 to 1.
double stray_within(const reference::Budget& budget, double share) {
  // A whole number is often a count or a mask, which a small error would turn into something else.
  const double least = std::trunc(budget.value) == budget.value ? 0 : least_stray * std::abs(budget.value);
  const double radius = std::max(least, budget.typical_error > 0 ? budget.typical_error : budget.tolerance);
  return std::max(budget.least, budget.value + radius * share);
}

// The root mean square, in which what is not finite counts as 0.
double size_of(const Tensor& tensor) {
  double squares = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (std::isfinite(tensor.real(i))) squares += tensor.real(i) * tensor.real(i);
  }
  return std::sqrt(squares / std::max<double>(1, tensor.size()));
}

bool are_alike(double a, double b) {
  return (std::isfinite(a) && std::isfinite(b)) || a == b || (std::isnan(a) && std::isnan(b));
}

}  // namespace

Tensor stray(const Expected& expected, uint64_t seed) {
  Tensor values = expected.values;
  Random random(seed);
  // Half of each error is common to the tensor, as that of an approximate function may be, and close calls lean one
  // way. That is up or down, or else towards or away from zero.
  const double common = random.unit() - 0.5;
  const bool goes_by_sign = random.between(0, 1) == 0;
  for (int64_t i = 0; i < std::ssize(expected.budgets); ++i) {
    if (expected.budgets.is_certain(i)) continue;
    const reference::Budget budget = expected.budgets.without_lanes(i);
    const double bias = goes_by_sign && budget.value < 0 ? -common : common;
    const double chance = random.unit();
    const double value = budget.is_set() ? pick(budget.set, budget.value, chance + 3 * bias, random)
                                         : stray_within(budget, bias + chance - 0.5);
    if (is_float(values.dtype())) {
      values.set_real(i, value);
    } else if (std::abs(value) < 0x1p53) {
      values.set_integer(i, std::llround(value));
    }
  }
  return values;
}

std::optional<Spread> Spread::measure(const Graph& graph, const Tensors& inputs, Assumptions assumptions) {
  assumptions.strays = true;
  assumptions.observed = {};
  assumptions.steps_from_outputs = false;
  Spread spread;
  std::vector<Tensors> runs(graph.outputs().size());
  int run = 0;
  for (const Effort effort : {usual_effort, full_effort}) {
    for (; run < effort.runs; ++run) {
      assumptions.noise_seed = run;
      try {
        const Expectation expectation = expect(graph, inputs, assumptions);
        spread.consulted_ |= expectation.consulted;
        for (size_t i = 0; i < runs.size(); ++i) runs[i].push_back(expectation.outputs[i].values);
      } catch (const InvalidGraph&) {  // An index has strayed out of range.
        return std::nullopt;
      }
    }
    spread.outputs_.clear();
    double gain = 0;
    for (const Tensors& tensors : runs) {
      std::optional<Output> output = Output::of(tensors, effort.deviations);
      if (!output) return std::nullopt;
      gain = std::max(gain, output->allowed.gain);
      spread.outputs_.push_back(std::move(*output));
    }
    const bool more_runs_may_decide = gain > widest_gain && gain < 3 * widest_gain;
    if (!more_runs_may_decide) break;
  }
  return spread;
}

std::optional<Spread::Output> Spread::Output::of(const Tensors& runs, double deviations) {
  const auto run_count = static_cast<double>(runs.size());
  Output output{runs[0].type(), runs[0].reals()};
  if (std::ranges::count(runs, output.type, &Tensor::type) != std::ssize(runs)) return std::nullopt;
  double squares = 0;
  for (int64_t i = 0; i < std::ssize(output.mean); ++i) {
    double& mean = output.mean[i];
    double shift = 0;
    for (const Tensor& run : runs) {
      if (!are_alike(run.real(i), mean)) return std::nullopt;
      shift += (run.real(i) - mean) / run_count;
    }
    if (!std::isfinite(mean)) continue;
    mean += shift;
    squares += mean * mean;
  }
  output.size = std::sqrt(squares / std::max<double>(1, std::ssize(output.mean)));
  for (const Tensor& run : runs) output.run_size += size_of(run) / run_count;

  double sum = 0;
  double sum_of_squares = 0;
  double gain_squares = 0;
  Distance most;
  for (const Tensor& run : runs) {
    // A run is held against the mean of the others, as a backend is.
    const Distance distance = output.distance_to(run, run_count / (run_count - 1));
    sum += distance.typical;
    sum_of_squares += distance.typical * distance.typical;
    gain_squares += distance.gain * distance.gain;
    most = {std::max(most.typical, distance.typical), std::max(most.largest, distance.largest)};
    output.always_varies = output.always_varies && distance.typical > 0;
  }
  if (!std::isfinite(output.size + sum_of_squares)) return std::nullopt;
  // The fewer elements vary independently, the more the runs differ in their distance, and the more a further one may.
  const double variation = sum > 0 ? std::sqrt(std::max(0.0, run_count * sum_of_squares / (sum * sum) - 1)) : 0;
  const double multiple = 1.5 + 10 * variation;
  const double least = is_float(output.type.dtype) ? 4 * least_stray : 0;
  // Noise adds to a tensor's size, and a backend may have less of it than the runs.
  const double noise = output.run_size > 0 ? 1 - output.size / output.run_size : 0;
  output.allowed = {.typical = multiple * most.typical + least * output.size,
                    .largest = 3 * multiple * most.largest + 16 * least * output.size,
                    .gain = deviations * std::sqrt(gain_squares / (run_count - 1)) + std::abs(noise) + least};
  return output;
}

Spread::Distance Spread::Output::distance_to(const Tensor& tensor, double factor) const {
  Distance distance;
  double squares = 0;
  for (int64_t i = 0; i < std::ssize(mean); ++i) {
    const double value = tensor.real(i);
    if (!are_alike(value, mean[i])) return {reference::infinity, reference::infinity, i};
    if (!std::isfinite(value)) continue;
    const double error = (value - mean[i]) * factor;
    squares += error * error;
    if (std::abs(error) > distance.largest) distance = {.largest = std::abs(error), .farthest = i};
  }
  const double count = std::max<double>(1, std::ssize(mean));
  distance.typical = std::sqrt(squares / count);
  distance.gain = run_size > 0 ? size_of(tensor) / run_size - 1 : 0;
  return distance;
}

reports::Verdict Spread::Output::judge(const std::string& name, const Tensor& got) const {
  const Distance distance = distance_to(got);
  const auto share = [](double amount, double limit) { return amount == 0 ? 0 : std::abs(amount) / limit; };
  reports::Verdict verdict{
      .budget_used = std::max({share(distance.typical, allowed.typical), share(distance.largest, allowed.largest),
                               share(distance.gain, allowed.gain)}),
      .median_tolerance = allowed.typical};
  // An index that the runs agree on may still be a close call.
  const bool can_fail = is_float(type.dtype) || always_varies;
  if (verdict.budget_used > 1 && can_fail) {
    verdict.fail(reports::Failure::value,
                 text("{}{} expected about {:.6g}, got {}. The typical error is {:.2g}, and {:.2g} is allowed; the "
                      "output's scale is off by {:.2g}%, and {:.2g}% is allowed. These budgets were measured",
                      name, index_at(distance.farthest, got.shape()), mean[distance.farthest],
                      got.element_text(distance.farthest), distance.typical, allowed.typical, 100 * distance.gain,
                      100 * allowed.gain));
  } else if (verdict.budget_used > 1 || allowed.gain > widest_gain || allowed.typical > 0.75 * size) {
    verdict.status = reports::Status::inconclusive;
    verdict.reason = text(
        "right ways of computing {} differ too much to prove anything: they allow errors of {:.2g} beside values of "
        "{:.2g}, and {:.2g}% in scale",
        name, allowed.typical, size, 100 * allowed.gain);
  }
  return verdict;
}

reports::Verdict Spread::judge(const Strings& names, const Tensors& outputs) const {
  reports::Verdict verdict;
  for (size_t i = 0; i < outputs_.size() && verdict.status != reports::Status::fail; ++i) {
    if (outputs[i].type() != outputs_[i].type) {
      return reports::Verdict::failed(reports::Failure::shape,
                                      text("{} expected {}, got {}", names[i], outputs_[i].type, outputs[i].type()));
    }
    verdict.combine(outputs_[i].judge(names[i], outputs[i]));
  }
  verdict.has_measured_budget = true;
  return verdict;
}

}  // namespace assay
