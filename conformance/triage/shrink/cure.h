#pragma once

#include "conformance/execute/trial.h"

// The experiments with a backend's switches.
namespace assay::shrink {

// The switches without which a case passes. Empty if there are none, and absent if that is not known.
using Cure = std::optional<Strings>;

// A set of which no switch can be spared, in about log2(switches) trials for each. Of several such sets it takes the
// one that the backend lists first. Absent if the backend has no switches, or the result does not repeat.
// A failure that comes by chance needs several `runs` to show that it is gone.
Cure find_cure(const ExpectedCase& expected_case, const reports::Verdict& failure, Target& target, int runs = 1);

// Whether the failing case passes without these switches; or if there are none, fails without all that there are.
bool is_cured_by(const Strings& switches, const ExpectedCase& expected_case, Target& target);

}  // namespace assay::shrink
