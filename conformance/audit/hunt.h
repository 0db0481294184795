#pragma once

#include "conformance/audit/outcome.h"

namespace assay::audit {

struct HuntOptions {
  uint64_t seed = 0;
  std::optional<int64_t> cases;  // For each suite and operator.
  int jobs = 1;
};

// Runs the ordinary suites against each outcome's fault until it is caught. One whose outcome has a `study` then gets a
// whole check. `done` is called as each fault ends, one call at a time.
void hunt(Outcomes& outcomes, const HuntOptions& options, const std::function<void()>& done);

}  // namespace assay::audit
