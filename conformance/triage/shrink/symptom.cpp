#include "conformance/triage/shrink/symptom.h"

#include <algorithm>
#include <cmath>

#include "conformance/oracle/comparison.h"

namespace assay::shrink {
namespace {

using reports::Failure;
using reports::Status;
using reports::Verdict;

constexpr double most_borderline_budgets = 16;
constexpr double most_borderline_error = 0.125;
// The errors of one bug vary with the inputs by about this factor.
constexpr double error_spread = 32;
// Below this, errors are all of one order: that of rounding in f32.
constexpr double least_told_error = 1e-3;
constexpr double least_gross_error = gross_error / error_spread;
constexpr size_t longest_message = 1000;

bool failed_with_any(const Verdict& verdict, std::initializer_list<Failure> failures) {
  return std::ranges::any_of(failures, [&](Failure failure) { return verdict.failed_with(failure); });
}

std::string_view up_to(std::string_view words, std::string_view mark) { return words.substr(0, words.find(mark)); }

bool is_finite(const Tensor& tensor) {
  for (int64_t i = 0; i < tensor.size() && is_float(tensor.dtype()); ++i) {
    if (!std::isfinite(tensor.real(i))) return false;
  }
  return true;
}

bool has_finite_operands(const ExpectedCase& expected_case, size_t set) {
  const Graph* graph = expected_case.graph(set);
  for (const LayerId id : graph != nullptr ? graph->layers() : std::vector<LayerId>()) {
    for (const OutputSlot source : graph->layer(id).sources()) {
      if (source && graph->tensor(source).value && !is_finite(*graph->tensor(source).value)) return false;
    }
  }
  return std::ranges::all_of(expected_case.source().data[set].inputs, is_finite);
}

struct Errors {
  double beside_one = 0;
  double relative = 0;

  void widen(const Errors& other) {
    beside_one = std::max(beside_one, other.beside_one);
    relative = std::max(relative, other.relative);
  }
};
constexpr Errors gross_errors{gross_error, gross_error};

// Small values are compared with their neighbours, since cancellation makes any error large beside them.
Errors errors_in(const Expected& expected, const Tensor& got) {
  if (got.type() != expected.values.type()) return gross_errors;
  double typical = 0;
  for (int64_t i = 0; i < got.size(); ++i) {
    const double wanted = expected.values.real(i);
    if (std::isfinite(wanted)) typical += std::abs(wanted) / static_cast<double>(got.size());
  }
  const auto capped = [](double error) { return error < gross_error ? error : gross_error; };
  const bool is_quantized = !is_float(got.dtype()) && got.dtype() != DType::boolean && bits_of(got.dtype()) <= 16;
  Errors worst;
  for (int64_t i = 0; i < got.size(); ++i) {
    if (is_within_budget(expected, got, i)) continue;
    const double wanted = expected.values.real(i);
    if (std::isnan(got.real(i)) && std::isfinite(wanted)) return {nan_error, gross_error};
    const double distance = std::abs(got.real(i) - wanted);
    const double scale = std::max(typical, std::abs(wanted));
    // A quantized result that is one step off has been rounded wrongly, however small it is.
    const bool is_one_step = is_quantized && distance <= 1 && expected.basis(i) != reference::Basis::distribution;
    worst.widen({capped(distance / std::max(1.0, scale)), is_one_step ? 0 : capped(distance / scale)});
  }
  return worst;
}

Errors errors_in(const ExpectedCase& expected_case, const Trial& trial) {
  if (failed_with_any(trial.verdict, {Failure::shape, Failure::type, Failure::unstable})) return gross_errors;
  if (!failed_with_any(trial.verdict, {Failure::value, Failure::unwritten})) return {};
  const DataSet& data = expected_case.source().data.at(trial.set);
  std::vector<Expected> expected;
  if (const Graph* graph = expected_case.graph(trial.set); graph != nullptr && !trial.outputs.empty()) {
    expected = expect(*graph, data.inputs, {.observed = trial.outputs}).outputs;
  } else {
    for (const Tensor& stored : data.stored_outputs.value_or(Tensors())) expected.push_back({stored});
  }
  if (expected.empty() || expected.size() != trial.outputs.size()) return gross_errors;
  Errors worst;
  for (size_t i = 0; i < expected.size(); ++i) worst.widen(errors_in(expected[i], trial.outputs[i]));
  return worst.beside_one == nan_error && !has_finite_operands(expected_case, trial.set) ? gross_errors : worst;
}

}  // namespace

double largest_error_like(double error) {
  return std::max(error, std::clamp(error_spread * error, least_told_error, gross_error));
}

bool Symptom::is_borderline() const {
  return verdict.failed_with(Failure::value) && verdict.budget_used > 0 &&
         verdict.budget_used <= most_borderline_budgets && error < most_borderline_error;
}

bool Symptom::is_slight() const {
  return verdict.failed_with(Failure::value) && (relative_error < least_told_error || is_borderline());
}

bool Symptom::is_gross() const { return relative_error >= least_gross_error && !is_borderline(); }

std::string Symptom::error_order() const {
  if (!failed_with_any(verdict, {Failure::value, Failure::unwritten})) return "none";
  if (error == nan_error && verdict.failed_with(Failure::value)) return "nan";
  return is_slight() ? "slight" : "gross";
}

Symptom symptom_in(const ExpectedCase& expected_case, const Trial& trial) {
  std::string message = trial.verdict.message;
  // It is cut at a blank, so that no word or character is left in part.
  if (message.size() > longest_message) message.resize(std::min(longest_message, message.rfind(' ', longest_message)));
  const Errors errors = errors_in(expected_case, trial);
  return {trial.verdict, std::move(message), errors.beside_one, errors.relative, !expected_case.is_vacuous()};
}

bool fail_alike(const Verdict& a, const Verdict& b) { return a.status == b.status && a.reason == b.reason; }

bool is_right(const Verdict& verdict) { return verdict.status == Status::pass || verdict.status == Status::convention; }

bool is_fainter(const Symptom& symptom, const Symptom& first) {
  if (!symptom.verdict.failed_with(Failure::value) || !first.verdict.failed_with(Failure::value)) return false;
  return (first.error == nan_error && symptom.error != nan_error) || (first.is_gross() && symptom.is_slight());
}

bool is_like(const Symptom& symptom, const Symptom& first, const Strings& names) {
  if (!fail_alike(symptom.verdict, first.verdict) || is_fainter(symptom, first)) return false;
  // An error that only just shows in a long sum is gross in a short one.
  if (is_fainter(first, symptom) && (!first.is_borderline() || symptom.error == nan_error)) return false;
  return reports::say_the_same(first.verdict.status, symptom.message, first.message, names);
}

Strings names_in(const Case& source) {
  Strings names;
  for (const Model::Node& node : source.model->nodes) {
    names.insert(names.end(), {node.name, node.op_type});
    for (const Strings* tensors : {&node.inputs, &node.outputs})
      names.insert(names.end(), tensors->begin(), tensors->end());
    for (const auto& attribute : node.attributes) names.push_back(printable(attribute.second));
  }
  return names;
}

bool can_cause(const Symptom& part, const Symptom& whole) {
  using enum Failure;
  if (fail_alike(part.verdict, whole.verdict)) {
    return part.verdict.status != Status::crash || up_to(part.message, "\n") == up_to(whole.message, "\n");
  }
  if (whole.verdict.failed_with(claimed_then_failed)) return failed_with_any(part.verdict, {shape, type});
  return failed_with_any(whole.verdict, {value, shape, type, unwritten, unstable}) &&
         part.verdict.status == Status::fail && !part.verdict.failed_with(claimed_then_failed);
}

}  // namespace assay::shrink
