#pragma once

#include "conformance/triage/failed_case.h"

namespace assay {

// Starts a runtime anew. The short timeout is for cases that are expected to hang.
using OpenTarget = std::function<Target(bool has_short_timeout)>;

// The workers on which one backend's failures are studied. They are apart from those of the jobs, so what they have
// run does not depend on the number of jobs. None starts before it is needed.
class TriageWorkers {
 public:
  explicit TriageWorkers(OpenTarget open) : open_(std::move(open)) {}

  // Valid as long as this object.
  Target& target(bool has_short_timeout = false);
  // In a worker that has run nothing else.
  Target open_afresh() const { return open_(false); }
  Trial try_afresh(const ExpectedCase& expected_case) const;

  // Whether a new worker fails in this way once it has run the `earlier` cases. False if there are none.
  bool fails_after(std::span<const PendingCase> earlier, const ExpectedCase& expected_case,
                   const reports::Verdict& failure) const;
  // Runs the case again several times, since a flaky failure may well come back once.
  Repetition find_repetition(const FailedCase& failed) const;

  // The fewest of the `earlier` cases, in their order, after which it still fails as it does after all.
  std::vector<Case> find_earlier_cases(const ExpectedCase& expected_case, const reports::Verdict& failure,
                                       std::span<const PendingCase> earlier) const;

 private:
  OpenTarget open_;
  std::array<std::optional<Target>, 2> targets_;
};

}  // namespace assay
