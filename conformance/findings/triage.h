#pragma once

#include "conformance/findings/bench.h"
#include "reports/report.h"

namespace assay {

struct FailedCase {
  const Judge& judge;
  reports::Verdict verdict;
  size_t backend = 0;
  std::span<const Ticket> earlier;  // Some of what its worker ran before it, oldest first.
};

struct Filing {
  size_t finding = 0;
  std::optional<Case> repro;  // Only if the finding is new.
};

// Finds the cause of each failure. All that it knows of earlier ones is in their findings.
class Triage {
 public:
  struct Subject {
    std::string label;
    std::string identity;  // What tells it from the other backends in an id, without paths.
    Bench bench;
  };
  explicit Triage(std::vector<Subject> subjects) : subjects_(std::move(subjects)) {}

  // Adds to `findings` unless one of them has this cause. A new one still lacks `cases`, `known` and `repro`.
  Filing file(const FailedCase& failed, std::vector<reports::Finding>& findings);

  Bench& bench(size_t backend) { return subjects_[backend].bench; }

 private:
  class Inquiry;

  std::vector<Subject> subjects_;
};

}  // namespace assay
