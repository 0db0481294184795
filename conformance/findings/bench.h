#pragma once

#include "conformance/plan/case_plan.h"
#include "conformance/trial/trial.h"

namespace assay {

// Starts a runtime anew. A hurried one has a short deadline, for cases that are expected to hang.
using OpenTarget = std::function<Target(bool is_hurried)>;

// The workers on which one backend's failures are studied. They are apart from those of the jobs, so what they have
// run does not depend on the number of jobs. None starts before it is needed.
class Bench {
 public:
  explicit Bench(OpenTarget open) : open_(std::move(open)) {}

  // Valid as long as the bench.
  Target& target(bool is_hurried = false);
  // In a worker that has run nothing else.
  Trial try_afresh(const Judge& judge) const;

  // The fewest of the `earlier` cases after which a new worker fails in this way, in their order. Empty if all of
  // them together do not bring that about.
  std::vector<Case> find_earlier_cases(const Judge& judge, const reports::Verdict& failure,
                                       std::span<const Ticket> earlier) const;

 private:
  OpenTarget open_;
  std::array<std::optional<Target>, 2> targets_;
};

}  // namespace assay
