#pragma once

#include "conformance/case/case.h"

namespace assay {

// Replaces each If by the branch that it takes on these inputs, at any depth. One whose condition the reference cannot
// compute stays. Returns how many nodes the branches that are not taken have.
int64_t inline_taken_branches(PartialModel& partial, const Tensors& inputs);

}  // namespace assay
