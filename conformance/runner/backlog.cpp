#include "conformance/runner/backlog.h"

#include <algorithm>
#include <cmath>

#include "reports/ranking.h"

namespace assay {
namespace {

// With its budgets an element takes some tens of bytes. A case that does not fit is made and run again for its triage.
constexpr int64_t most_held_elements = 4'000'000;
// What a case's graphs and names take, in the same unit.
constexpr int64_t elements_for_graph = 1000;

int64_t elements_held_by(const Checked& checked) {
  int64_t elements = elements_for_graph;
  const auto add = [&](const Tensors& tensors) {
    for (const Tensor& tensor : tensors) elements += tensor.size();
  };
  const Case& source = checked.expected_case->source();
  for (const DataSet& set : source.data) add(set.inputs);
  for (const Model::Initializer& initializer : source.model->initializers) elements += initializer.value.size();
  for (const Trial& trial : checked.trials) add(trial.outputs);
  return elements;
}

// The largest error, as Bounds::worst_error has it, but with no further work for the oracle. 0 if it cannot tell.
double rough_error(const ExpectedCase& expected_case, const Trial& trial) {
  if (!trial.verdict.failed_with(reports::Failure::value) || expected_case.graph(trial.set) == nullptr) return 0;
  const std::vector<Expected>& expected = expected_case.expectation(trial.set).outputs;
  double worst = 0;
  for (size_t output = 0; output < std::min(expected.size(), trial.outputs.size()); ++output) {
    const Tensor& wanted = expected[output].values;
    const Tensor& got = trial.outputs[output];
    for (int64_t i = 0; i < wanted.size() && got.type() == wanted.type(); ++i) {
      if (got.real(i) == wanted.real(i) || (std::isnan(got.real(i)) && std::isnan(wanted.real(i)))) continue;
      const double error = std::abs(got.real(i) - wanted.real(i)) / std::max(1.0, std::abs(wanted.real(i)));
      worst = std::max(worst, error < 1 ? error : 1);
    }
  }
  return worst;
}

reports::Severity guess_severity(const Checked& checked, size_t backend) {
  const reports::Result& result = checked.results[backend];
  reports::Finding guess{.status = result.verdict.status,
                         .reason = result.verdict.reason,
                         .detail = result.verdict.detail,
                         .conditions = {reports::Trigger{}},
                         .has_edge_inputs = result.suite == reports::invalid_suite};
  if (checked.expected_case && !guess.has_edge_inputs) {
    guess.has_edge_inputs = has_edge_inputs(checked.expected_case->source());
    guess.bounds = {.worst_error = rough_error(*checked.expected_case, checked.trials[backend])};
  }
  return severity_of(guess);
}

}  // namespace

bool has_edge_inputs(const Case& source) {
  const auto is_edge = [](const Tensor& tensor) {
    // An empty vector is how a model leaves out an operand, such as Resize's `roi`.
    if (tensor.size() == 0) return tensor.shape().size() > 1;
    for (int64_t i = 0; i < tensor.size() && is_float(tensor.dtype()); ++i) {
      if (!std::isfinite(tensor.real(i))) return true;
    }
    return false;
  };
  const auto is_empty = [](const Tensor& tensor) { return tensor.size() == 0; };
  const auto is_edge_set = [&](const DataSet& set) {
    return std::ranges::any_of(set.inputs, is_edge) || (!set.inputs.empty() && is_empty(set.inputs[0])) ||
           (set.stored_outputs && std::ranges::any_of(*set.stored_outputs, is_empty));
  };
  return std::ranges::any_of(source.data, is_edge_set) ||
         std::ranges::any_of(source.model->initializers, is_edge, &Model::Initializer::value);
}

void Backlog::add(Checked checked) {
  for (size_t backend = 0; backend < checked.results.size(); ++backend) {
    const reports::Result& result = checked.results[backend];
    if (!reports::is_failure(result.verdict.status) || !result.finding.empty()) continue;
    failures_.push_back({cases_.size(), backend, guess_severity(checked, backend)});
  }
  if (checked.expected_case) {
    const int64_t elements = elements_held_by(checked);
    // A user's model is slow to judge again, so it fills the backlog instead.
    if (checked.pending.can_reopen && checked.pending.path.empty() && held_elements_ + elements > most_held_elements) {
      checked.expected_case.reset();
      for (Trial& trial : checked.trials) trial.outputs.clear();
    } else {
      held_elements_ += elements;
    }
  }
  cases_.push_back(std::move(checked));
}

bool Backlog::is_full() const {
  return cases_.size() >= most_cases || failures_.size() >= most_failures || held_elements_ > most_held_elements;
}

std::shared_ptr<const ExpectedCase> Backlog::open(const Failure& failure) {
  Checked& checked = case_of(failure);
  if (!checked.expected_case && !checked.pending.can_reopen) checked.expected_case = checked.pending.open();
  if (checked.expected_case) return checked.expected_case;
  return checked.pending.open();
}

std::vector<Backlog::Failure> Backlog::worst_first() const {
  // The kinds of failure take turns, and a milder one sits out this many.
  constexpr std::array<int64_t, reports::severity_names.size()> first_turns{0, 1, 3, 3, 8, 16};
  // Each step in shrinking a crash or a hang starts a worker, which takes as long as dozens of other steps.
  constexpr int64_t turns_for_worker = 3;
  using Kind = std::tuple<size_t, reports::Severity, std::string, std::string>;
  using Place = std::tuple<int64_t, bool, reports::Severity, size_t>;
  std::map<Kind, int64_t> seen;
  std::vector<Place> places;
  places.reserve(failures_.size());
  for (const Failure& failure : failures_) {
    const reports::Result& result = cases_[failure.position].results[failure.backend];
    // A model's layers must come before the model, so the user's files keep their order.
    if (!result.path.empty()) return failures_;
    // Most graphs that fail hold a layer that fails alone, which is far quicker to shrink.
    const bool is_graph = result.ops.size() > 1;
    const int64_t earlier =
        seen[{failure.backend, failure.severity, is_graph ? result.suite : result.op, result.verdict.reason}]++;
    const int64_t turn = first_turns.at(static_cast<size_t>(failure.severity)) + earlier + (is_graph ? 1 : 0) +
                         (result.verdict.status == reports::Status::fail ? 0 : turns_for_worker);
    places.emplace_back(turn, is_graph, failure.severity, places.size());
  }
  std::ranges::sort(places);
  std::vector<Failure> ordered;
  ordered.reserve(places.size());
  for (const Place& place : places) ordered.push_back(failures_[std::get<size_t>(place)]);
  return ordered;
}

}  // namespace assay
