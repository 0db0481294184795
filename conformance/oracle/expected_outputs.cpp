#include "conformance/oracle/expected_outputs.h"

#include <algorithm>
#include <cmath>

#include "conformance/oracle/comparison.h"
#include "conformance/oracle/random_outputs.h"
#include "engine/base/text.h"
#include "engine/ops/control_flow.h"

namespace assay {
namespace {

using reports::Failure;
using reports::Grade;
using reports::Status;
using reports::Verdict;

std::string names_of(ConventionSet set) {
  Strings names;
  for (size_t i = 0; i < set.size(); ++i) {
    if (set[i]) names.emplace_back(reference::conventions[i].name);
  }
  return join(names, "+");
}

// None if an alternative gives a shape or a value that a later layer cannot take.
std::optional<Expectation> expect_if_valid(const Graph& graph, const Tensors& inputs, const Assumptions& assumptions) {
  try {
    return expect(graph, inputs, assumptions);
  } catch (const InvalidGraph&) {
    return std::nullopt;
  }
}

// Every subset but the empty one, smaller ones first.
std::vector<ConventionSet> subsets_of(ConventionSet set) {
  std::vector<ConventionSet> subsets;
  for (uint64_t bits = set.to_ullong(); bits != 0; bits = (bits - 1) & set.to_ullong()) subsets.emplace_back(bits);
  std::ranges::stable_sort(subsets, {}, [](ConventionSet subset) { return subset.count(); });
  return subsets;
}

bool has_several_layers(const Graph& graph) {
  const auto computes = [&](LayerId id) {
    return !graph.layer(id).sources().empty() && graph.layer(id).output_count() > 0;
  };
  const auto holds_layers = [&](LayerId id) { return graph.layer(id).op.is<ops::ControlFlow>(); };
  return std::ranges::count_if(graph.layers(), computes) > 1 || std::ranges::any_of(graph.layers(), holds_layers);
}

// As in 1 / Relu(-1), where the zero may have either sign. Stray runs would all agree on one of the answers.
bool has_uncertain_infinity(const Expected& expected) {
  for (int64_t i = 0; i < std::ssize(expected.budgets); ++i) {
    if (!expected.budgets.is_certain(i) && std::isinf(expected.values.real(i))) return true;
  }
  return false;
}

}  // namespace

TensorTypes types_of(const Expectation& expectation) { return types_of(values_of(expectation)); }

TensorTypes types_of(std::span<const Tensor> tensors) {
  TensorTypes types;
  for (const Tensor& tensor : tensors) types.push_back(tensor.type());
  return types;
}

Tensors values_of(const Expectation& expectation) {
  Tensors values;
  for (const Expected& output : expectation.outputs) values.push_back(output.values);
  return values;
}

std::optional<Verdict> compare_types(const Strings& names, const TensorTypes& wanted, const TensorTypes& got) {
  if (got.size() != wanted.size()) {
    return Verdict::failed(Failure::shape, text("expected {} outputs, got {}", wanted.size(), got.size()));
  }
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (got[i] == wanted[i]) continue;
    return Verdict::failed(got[i].dtype == wanted[i].dtype ? Failure::shape : Failure::type,
                           text("{} expected {}, got {}", names[i], wanted[i], got[i]));
  }
  return std::nullopt;
}

ExpectedOutputs::ExpectedOutputs(Graph typed, Tensors inputs, Strings names, bool has_independent_operands)
    : graph_(std::move(typed)),
      inputs_(std::move(inputs)),
      names_(std::move(names)),
      has_independent_operands_(has_independent_operands),
      expectation_(expect(graph_, inputs_)),
      is_vacuous_(std::ranges::any_of(expectation_.outputs, assay::is_vacuous)) {}

Verdict ExpectedOutputs::judge(const Tensors& outputs, std::optional<std::byte> poison,
                               const LowerPrecision* declared) const {
  if (const std::optional<Verdict> mismatch = compare_types(names_, types_of(expectation_), types_of(outputs))) {
    const Assumptions assumptions{.observed = outputs, .lower_precision = declared};
    Assumptions loosest = assumptions;
    loosest.way = looser_ways.back();
    const std::optional<Verdict> verdict = find_convention(assumptions);
    return verdict ? *verdict : find_convention(loosest).value_or(*mismatch);
  }
  Verdict verdict = find_grade({.observed = outputs}, poison);
  if (declared != nullptr && (verdict.status == Status::fail || verdict.arithmetic != Grade::standard)) {
    verdict = find_grade({.observed = outputs, .lower_precision = declared}, poison);
  }
  const bool may_measure = verdict.status == Status::inconclusive && has_several_layers(graph_) &&
                           !find_hidden_draws(graph_) &&
                           std::ranges::none_of(expectation_.outputs, has_uncertain_infinity);
  return may_measure ? judge_by_spread(outputs, declared, verdict) : verdict;
}

// The loosest way is tried second, since most outputs that fail the strictest are simply wrong.
Verdict ExpectedOutputs::find_grade(const Assumptions& assumptions, std::optional<std::byte> poison) const {
  Verdict strictest = expectation_.used_observation || assumptions.lower_precision != nullptr
                          ? judge_values(expect(graph_, inputs_, assumptions), assumptions.observed, poison)
                          : judge_values(expectation_, assumptions.observed, poison);
  if (strictest.status != Status::fail) return strictest;

  Assumptions looser = assumptions;
  looser.way = looser_ways.back();
  Verdict loosest = judge_thoroughly(looser, poison);
  if (loosest.status == Status::fail) return loosest;
  if (Verdict verdict = confirm_failure(assumptions, strictest); verdict.status != Status::fail) return verdict;

  for (const WayOfComputing& way : looser_ways) {
    if (way.grade == Grade::native16 && !has_16_bit_layers(assumptions.lower_precision)) continue;
    looser.way = way;
    Verdict verdict = &way == &looser_ways.back() ? loosest : judge_thoroughly(looser, poison);
    if (verdict.status == Status::fail || (verdict.status == Status::inconclusive && way.has_typical_sums)) continue;
    verdict.arithmetic = way.grade;
    verdict.detail = text("it fits {} arithmetic, but not standard: {}", name_of(way.grade), strictest.detail);
    if (verdict.status == Status::inconclusive)
      verdict.reason = text("in {} arithmetic, {}", name_of(way.grade), verdict.reason);
    return verdict;
  }
  return loosest;
}

Verdict ExpectedOutputs::judge_thoroughly(const Assumptions& assumptions, std::optional<std::byte> poison) const {
  const Verdict verdict = judge_values(expect(graph_, inputs_, assumptions), assumptions.observed, poison);
  return verdict.status == Status::fail ? confirm_failure(assumptions, verdict) : verdict;
}

// The lanes are a statistical estimate, so a failure must stand under other noise too. An error of many budgets will.
Verdict ExpectedOutputs::confirm_failure(Assumptions assumptions, const Verdict& failure) const {
  constexpr double gross_budgets = 64;
  if (failure.budget_used < gross_budgets) {
    assumptions.noise_seed = 1;
    Verdict second = judge_values(expect(graph_, inputs_, assumptions), assumptions.observed, std::nullopt);
    if (second.status != Status::fail) return second;
    assumptions.noise_seed = 0;
  }
  return find_convention(assumptions).value_or(failure);
}

std::optional<Verdict> ExpectedOutputs::find_convention(Assumptions assumptions) const {
  for (const ConventionSet alternatives : subsets_of(expectation_.consulted)) {
    assumptions.alternatives = alternatives;
    const std::optional<Expectation> expectation = expect_if_valid(graph_, inputs_, assumptions);
    if (!expectation || types_of(*expectation) != types_of(assumptions.observed)) continue;
    Verdict verdict = judge_values(*expectation, assumptions.observed, std::nullopt);
    if (verdict.status == Status::fail) continue;
    // An alternative may leave a result open, which is no fault of the case.
    if (verdict.status == Status::pass || !is_vacuous_) {
      verdict.status = Status::convention;
      verdict.reason = names_of(alternatives);
    }
    verdict.arithmetic = assumptions.way.grade;
    return verdict;
  }
  return std::nullopt;
}

bool ExpectedOutputs::holds_by_convention(const std::function<bool(const Expectation&)>& test) const {
  return std::ranges::any_of(subsets_of(expectation_.consulted), [&](ConventionSet alternatives) {
    const std::optional<Expectation> other = expect_if_valid(graph_, inputs_, {.alternatives = alternatives});
    return other && test(*other);
  });
}

Verdict ExpectedOutputs::judge_values(const Expectation& expectation, std::span<const Tensor> outputs,
                                      std::optional<std::byte> poison) const {
  Verdict verdict;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Expected& expected = expectation.outputs[i];
    const Comparison comparison = compare(expected, outputs[i], poison);
    verdict.budget_used = std::max(verdict.budget_used, comparison.budget_used);
    verdict.median_tolerance = std::max(verdict.median_tolerance, median_tolerance(expected));
    if (verdict.status == Status::fail) continue;
    if (comparison.wrong > 0) {
      verdict.fail(comparison.poisoned == comparison.wrong ? Failure::unwritten : Failure::value,
                   text("{}; {} of {} elements are wrong",
                        describe_element(names_[i], expected, outputs[i], comparison.first_wrong), comparison.wrong,
                        outputs[i].size()));
    } else if (has_independent_operands_ && outputs[i].dtype() == DType::f32 && comparison.typical_errors > 1) {
      verdict.fail(Failure::value, text("the errors in {} are {:.2g} times what long f32 sums allow on average",
                                        names_[i], comparison.typical_errors));
    } else if ((&expectation != &expectation_ || is_vacuous_) && assay::is_vacuous(expected)) {
      verdict.status = Status::inconclusive;
      verdict.reason = text("the error budget of {} is too wide to prove anything", names_[i]);
    }
  }
  return verdict;
}

// A stray run is far less accurate than any grade of f32, so only 16-bit layers have a looser grade to try.
Verdict ExpectedOutputs::judge_by_spread(const Tensors& outputs, const LowerPrecision* declared,
                                         const Verdict& derived) const {
  if (!spread_) spread_ = Spread::measure(graph_, inputs_, {});
  if (!*spread_) return derived;
  Verdict verdict = (*spread_)->judge(names_, outputs);
  verdict.arithmetic = derived.arithmetic;
  if (verdict.status != Status::fail) return verdict;

  const bool is_16_bit = has_16_bit_layers(declared);
  std::vector<ConventionSet> choices = subsets_of((*spread_)->consulted());
  if (is_16_bit || declared != nullptr) choices.insert(choices.begin(), ConventionSet());
  for (const ConventionSet alternatives : choices) {
    const WayOfComputing way{is_16_bit ? Grade::native16 : Grade::standard};
    const Assumptions assumptions{.alternatives = alternatives, .way = way, .lower_precision = declared};
    if (!is_16_bit && declared == nullptr && !moves_outside_spread(assumptions)) continue;
    const auto spread = Spread::measure(graph_, inputs_, assumptions);
    Verdict other = spread ? spread->judge(names_, outputs) : derived;
    if (other.status == Status::fail) continue;
    other.arithmetic = way.grade;
    if (other.status == Status::pass && alternatives.any()) {
      other.status = Status::convention;
      other.reason = names_of(alternatives);
    }
    return other;
  }
  return verdict;
}

// One run tells whether conventions make enough of a difference to be worth measuring a spread of their own.
bool ExpectedOutputs::moves_outside_spread(const Assumptions& assumptions) const {
  const std::optional<Expectation> other = expect_if_valid(graph_, inputs_, assumptions);
  return other && (*spread_)->judge(names_, values_of(*other)).budget_used > 0.5;
}

bool ExpectedOutputs::has_16_bit_layers(const LowerPrecision* lower) const {
  if (lower != nullptr && lower->storage != DType::f32) return true;
  return std::ranges::any_of(graph_.layers(), [&](LayerId id) {
    if (graph_.layer(id).output_count() == 0) return false;
    const DType dtype = graph_.type({id, 0}).dtype;
    return dtype == DType::f16 || dtype == DType::bf16;
  });
}

}  // namespace assay
