#include "conformance/oracle/element_bounds.h"

#include <algorithm>
#include <cmath>

#include "conformance/oracle/comparison.h"
#include "conformance/oracle/random_outputs.h"

namespace assay {
namespace {

[[noreturn]] void have_no_bounds(const std::string& reason) { throw Unsupported(Why::other, reason); }

constexpr const char* nan_or_number = "an element may be a NaN as well as a number";

// Rounding keeps the order of numbers, so it excludes no result that the type can hold.
void set_bound(Tensor& bounds, int64_t position, double value) {
  const bool is_real = is_float(bounds.dtype());
  if (!is_real && !(std::abs(value) < 0x1p53)) have_no_bounds("ONNX leaves an integer result open");
  bounds.set_real(position, is_real ? value : std::round(value));
}

ElementBounds bounds_of_output(const Expected& expected) {
  if (is_vacuous(expected)) have_no_bounds("its error budget is too wide to prove anything");
  ElementBounds bounds{expected.values, expected.values};
  for (int64_t i = 0; i < std::ssize(expected.budgets); ++i) {
    const reference::Budget budget = expected.budgets.without_lanes(i);
    if (reference::is_certain(budget) || (!budget.is_set() && !std::isfinite(budget.value))) continue;
    const double low = budget.is_set() ? budget.set.lowest() : budget.value - budget.tolerance;
    const double high = budget.is_set() ? budget.set.highest() : budget.value + budget.tolerance;
    if (low > high) continue;  // Nothing but a NaN.
    if (reference::may_be_nan(budget)) have_no_bounds(nan_or_number);
    set_bound(bounds.lower, i, low);
    set_bound(bounds.upper, i, high);
  }
  return bounds;
}

void take_in(Tensor& bounds, const Tensor& other, bool is_upper) {
  for (int64_t i = 0; i < bounds.size(); ++i) {
    if (std::isnan(bounds.real(i)) != std::isnan(other.real(i))) have_no_bounds(nan_or_number);
    if (!(is_upper ? other.real(i) > bounds.real(i) : other.real(i) < bounds.real(i))) continue;
    is_float(bounds.dtype()) ? bounds.set_real(i, other.real(i)) : bounds.set_integer(i, other.integer(i));
  }
}

void take_in(std::vector<ElementBounds>& all, const Expectation& expectation) {
  for (size_t i = 0; i < all.size(); ++i) {
    const ElementBounds other = bounds_of_output(expectation.outputs[i]);
    if (other.lower.type() != all[i].lower.type()) have_no_bounds("ONNX leaves an output's shape open");
    take_in(all[i].lower, other.lower, false);
    take_in(all[i].upper, other.upper, true);
  }
}

}  // namespace

std::vector<ElementBounds> element_bounds(const ExpectedCase& expected_case, size_t set) {
  if (expected_case.due_refusal()) have_no_bounds("it is invalid on purpose");
  const Graph* graph = expected_case.graph(set);
  if (graph == nullptr) have_no_bounds("the reference cannot compute it");
  if (draws_at_random(*graph)) have_no_bounds("it draws random numbers");
  const auto wrong_value = reports::Verdict::failed(reports::Failure::value, "");
  if (expected_case.unless_doubted(wrong_value).status != reports::Status::fail)
    have_no_bounds("a right backend may give other results, as after a close call");

  // A recurrent layer cannot start each step from the outputs of a backend that has yet to run.
  Assumptions assumptions{.steps_from_outputs = false};
  const Tensors& inputs = expected_case.source().data[set].inputs;
  const Expectation first = expect(*graph, inputs, assumptions);
  std::vector<ElementBounds> all;
  std::ranges::transform(first.outputs, std::back_inserter(all), bounds_of_output);
  // A failure must stand under two noise seeds.
  assumptions.noise_seed = 1;
  take_in(all, expect(*graph, inputs, assumptions));
  const uint64_t consulted = first.consulted.to_ullong();
  for (uint64_t bits = consulted; bits != 0; bits = (bits - 1) & consulted) {
    assumptions.alternatives = bits;
    try {
      take_in(all, expect(*graph, inputs, assumptions));
    } catch (const InvalidGraph&) {
      have_no_bounds("ONNX leaves an output's shape open");
    }
  }
  return all;
}

}  // namespace assay
