#pragma once

#include "conformance/execute/target.h"
#include "conformance/oracle/expected_case.h"

namespace assay {

// For a case that the runtime has refused: whether it is a graph of which the runtime accepts every node alone.
// Then no operator, attribute or type is the cause, and the refusal is a fault of the runtime's passes.
bool accepts_each_node(const ExpectedCase& expected_case, Target& target);

}  // namespace assay
