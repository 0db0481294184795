#include "conformance/triage/precision_note.h"

#include <algorithm>
#include <cmath>

#include "conformance/case/edits.h"
#include "conformance/case/ports.h"
#include "conformance/case/random.h"
#include "conformance/oracle/comparison.h"

namespace assay {
namespace {

// An error of a few last bits comes and goes with any change of the inputs, and a shorter type loses thousands.
constexpr double least_budgets_lost = 8;
constexpr int64_t least_wrong_elements = 32;
constexpr int most_draws = 64;
constexpr int f32_bits = 24;

double with_bits(double value, int bits) {
  if (!std::isfinite(value)) return value;
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::round(std::ldexp(fraction, bits)), exponent - bits);
}

bool has_short_values(const Tensor& tensor, int bits) {
  for (int64_t i = 0; i < tensor.size() && tensor.dtype() == DType::f32; ++i) {
    if (std::isfinite(tensor.real(i)) && tensor.real(i) != with_bits(tensor.real(i), bits)) return false;
  }
  return true;
}

bool has_short_outputs(const Trial& trial, int bits) {
  return std::ranges::all_of(trial.outputs, [&](const Tensor& output) { return has_short_values(output, bits); });
}

Strings f32_data(const Case& source) {
  Strings names = given_names(source);
  std::erase_if(names, [&](const std::string& name) {
    return find_given(source, name)->dtype() != DType::f32 || port_reading(source, name).port.is_static;
  });
  return names;
}

// With each of its f32 data a little nearer to 0, by a pseudo-random amount, and then cut to so many bits.
Case with_other_numbers(Case source, int draw, int bits) {
  source.model.edit().metadata.erase(std::string(independent_operands_key));
  uint64_t state = mix(0, draw);
  for (const std::string& name : f32_data(source)) {
    change_given(source, name, [&](Tensor& tensor, size_t /*set*/) {
      for (int64_t i = 0; i < tensor.size(); ++i) {
        state = mix(state, i);
        tensor.set_real(i, with_bits(tensor.real(i) * (1 - std::ldexp(static_cast<double>(state >> 40), -28)), bits));
      }
    });
  }
  return source;
}

int64_t count_wrong_f32(const ExpectedCase& expected_case, const Trial& trial) {
  const std::vector<Expected>& expected = expected_case.expectation(trial.set).outputs;
  int64_t wrong = 0;
  for (size_t output = 0; output < expected.size(); ++output) {
    const Tensor& got = trial.outputs.at(output);
    for (int64_t i = 0; i < got.size() && got.dtype() == DType::f32; ++i)
      // No precision loses the sign of a zero.
      wrong += is_within_budget(expected[output], got, i) || got.real(i) == expected[output].values.real(i) ? 0 : 1;
  }
  return wrong;
}

bool is_right_in(const LowerPrecision& lower, const ExpectedCase& expected_case, const Trial& trial) {
  return trial.verdict.failed_with(reports::Failure::value) &&
         shrink::is_right(expected_case.judge(trial.set, trial.outputs, std::nullopt, &lower));
}

// Whether further bits in that operand make it fail, and never change its outputs. A variance that is taken in one pass
// is also right on short inputs, whose squares are exact, but it does read those bits.
bool drops_bits_of(const std::string& operand, const Case& source, int bits, Target& target) {
  constexpr int draws = 16;
  const auto add_bits = [&](Tensor& tensor, size_t /*set*/) {
    // Under half a step, and away from 0, so that every way of rounding takes it off again.
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_real(i, tensor.real(i) * (1 + std::ldexp(0.4, -bits)));
  };
  bool has_failed = false;
  for (int draw = 0; draw < draws; ++draw) {
    Case drawn = with_other_numbers(source, draw, bits);
    const Tensors outputs = try_case(ExpectedCase(drawn), target).outputs;
    change_given(drawn, operand, add_bits);
    const Trial longer = try_case(ExpectedCase(std::move(drawn)), target);
    if (longer.outputs != outputs) return false;
    has_failed = has_failed || longer.verdict.failed_with(reports::Failure::value);
  }
  return has_failed;
}

// Any small error fits a wider budget, so the outputs or the inputs must show the cause too.
enum class Evidence { short_outputs, right_on_short_inputs };

// How many wrong elements bear the evidence out. 0 as soon as a run speaks against it.
int64_t count_evidence(const Case& source, const LowerPrecision& lower, Evidence evidence, Target& target) {
  int64_t wrong = 0;
  double most_budgets = 0;
  for (int draw = 0; draw < most_draws && wrong < least_wrong_elements; ++draw) {
    const ExpectedCase full(with_other_numbers(source, draw, f32_bits));
    const Trial trial = try_case(full, target);
    // A case that mostly passes is given up early.
    if (shrink::is_right(trial.verdict) && draw < most_draws / 8 + 2 * wrong) continue;
    if (!is_right_in(lower, full, trial)) return 0;
    const auto is_right_on_short_inputs = [&] {
      return shrink::is_right(try_case(ExpectedCase(with_other_numbers(source, draw, lower.bits)), target).verdict);
    };
    if (!(evidence == Evidence::short_outputs ? has_short_outputs(trial, lower.bits) : is_right_on_short_inputs()))
      return 0;
    wrong += count_wrong_f32(full, trial);
    most_budgets = std::max(most_budgets, trial.verdict.budget_used);
  }
  // Where a result must be exact, no share of a budget is given.
  return most_budgets == 0 || most_budgets >= least_budgets_lost ? wrong : 0;
}

std::optional<PrecisionNote> find_note(const Case& source, Target& target) {
  const auto test = [&](const LowerPrecision& lower, Evidence evidence) -> std::optional<PrecisionNote> {
    const int64_t wrong = count_evidence(source, lower, evidence, target);
    if (wrong < least_wrong_elements) return std::nullopt;
    return PrecisionNote{
        &lower, text("the values fit {}, in all of {} wrong elements: {} {} significant bits. If that is on "
                     "purpose, add precision={} to --backend",
                     lower.name, wrong,
                     evidence == Evidence::short_outputs ? "the outputs have at most" : "it passes on inputs with",
                     lower.bits, lower.name)};
  };
  // A bf16 number has few enough bits for f16 too.
  for (auto lower = lower_precisions.rbegin(); lower != lower_precisions.rend(); ++lower) {
    if (lower->storage == DType::f32) continue;
    if (auto note = test(*lower, Evidence::short_outputs)) return note;
  }
  for (const LowerPrecision& lower : lower_precisions) {
    auto note = test(lower, Evidence::right_on_short_inputs);
    const auto is_cut = [&](const std::string& name) { return drops_bits_of(name, source, lower.bits, target); };
    if (note && std::ranges::any_of(f32_data(source), is_cut)) return note;
  }
  return std::nullopt;
}

bool may_be_of_precision(const shrink::Failing& failing) {
  return failing.symptom.verdict.failed_with(reports::Failure::value) &&
         shrink::data_types(failing.tried).contains(DType::f32);
}

}  // namespace

std::optional<PrecisionNote> precision_note(const shrink::Shrinker& shrinker, Target& target) {
  if (!may_be_of_precision(shrinker.failing())) return std::nullopt;
  const ExpectedCase smallest(shrinker.smallest());
  const Trial trial = try_case(smallest, target);
  const auto fits = [&](const LowerPrecision& lower) { return is_right_in(lower, smallest, trial); };
  try {
    return std::ranges::any_of(lower_precisions, fits) ? find_note(shrinker.smallest(), target) : std::nullopt;
  } catch (const InvalidGraph&) {
    return std::nullopt;  // The operator takes no other numbers.
  }
}

bool fits_precision(const shrink::Failing& failing, const LowerPrecision& lower, Target& target) {
  if (!may_be_of_precision(failing)) return false;
  const ExpectedCase expected_case(failing.tried);
  const Trial trial = try_case(expected_case, target);
  return is_right_in(lower, expected_case, trial) && count_wrong_f32(expected_case, trial) > 0 &&
         (lower.storage == DType::f32 || has_short_outputs(trial, lower.bits));
}

}  // namespace assay
