#pragma once

#include "backends/reference/call.h"
#include "engine/ops/indexing.h"

// The operators that go by indices or shapes, and need no number type.
namespace assay::reference {

void add_indexing(MovementKernels& table);

// The position in the data of each update.
Ints scatter_positions(const ops::Scatter& op, Call& call);
// Of the finished output: the places that were overwritten twice, or all of them if an index is uncertain.
void leave_contested_places(const ops::Scatter& op, const Ints& positions, Call& call);

}  // namespace assay::reference
