#pragma once

#include <set>

#include "conformance/execute/trial.h"

namespace assay {

// For a near miss that fails: the change, such as "operand-order Pow.B", before which the idiom still passed. None if
// it is no near miss, or if the idiom does not pass either.
std::set<std::string> find_harmful_change(Case failed, Target& target);

}  // namespace assay
