#pragma once

#include <optional>

#include "conformance/execute/target.h"
#include "conformance/runner/check.h"

namespace assay {

// A backend that compiles each model says in its description how long a case takes it, as `seconds_per_case`. Where
// the user has not chosen them, it then gets a longer timeout, and so few cases that a run takes about ten minutes of
// its time. None if the options suit the backends as they are.
std::optional<CheckOptions> suit_slow_backends(const CheckOptions& options, const std::vector<Target>& targets,
                                               const Observer& observer);

}  // namespace assay
