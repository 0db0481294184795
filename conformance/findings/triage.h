#pragma once

#include "conformance/findings/suspect.h"

namespace assay {

struct FailedCase {
  const Judge& judge;
  reports::Verdict verdict;
  size_t backend = 0;
  std::span<const Ticket> earlier;  // Some of what its worker ran before it, oldest first.
};

// Where a failure belongs.
struct Filing {
  reports::Finding finding;
  bool has_changed = false;   // It is new, or more is known of it.
  std::optional<Case> repro;  // Only if it is new. Its `repro` is then yet to be set.
};

// Finds the cause of a failure. All that it knows of earlier ones is in their findings, so a run can be resumed from
// its report.
Filing triage(const FailedCase& failed, const std::vector<reports::Finding>& findings, std::span<Suspect> suspects);

}  // namespace assay
