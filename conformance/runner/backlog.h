#pragma once

#include <deque>

#include "conformance/runner/runner.h"
#include "reports/report.h"

namespace assay {

// The cases of a run from its first failure that has no finding yet. Triage gives their results those findings, and
// only then can they be counted.
class Backlog {
 public:
  // One backend's failure of one case.
  struct Failure {
    size_t position = 0;  // Of its case in the backlog.
    size_t backend = 0;
    reports::Severity severity = reports::Severity::wrong;  // A guess, before any experiment.
  };

  // A failure of an earlier attempt has no `expected_case` and no `trials`, but only its `pending`.
  void add(Checked checked);
  bool is_empty() const { return cases_.empty(); }
  // Whether it should grow no further, for the sake of memory.
  bool is_full() const;
  static constexpr size_t most_cases = 50'000;

  const std::deque<Checked>& cases() const { return cases_; }
  Checked& case_of(const Failure& failure) { return cases_[failure.position]; }
  reports::Result& result_of(const Failure& failure) { return case_of(failure).results[failure.backend]; }
  // Makes the case again if it was not kept.
  std::shared_ptr<const ExpectedCase> open(const Failure& failure);

  // In the order of the run.
  const std::vector<Failure>& failures() const { return failures_; }
  // For a triage that may not get through them all: the worst come first, but no one kind takes all the time.
  std::vector<Failure> worst_first() const;

 private:
  static constexpr size_t most_failures = 8192;

  std::deque<Checked> cases_;
  std::vector<Failure> failures_;
  int64_t held_elements_ = 0;
};

// Whether the case has an empty tensor, a NaN or an infinity.
bool has_edge_inputs(const Case& source);

}  // namespace assay
