#pragma once

#include "backends/reference/call.h"

namespace assay::reference {

// Whether a node only moves elements or computes on integers, and so needs no real numbers.
bool is_exact(const Node& node);
void run_exact(Call& call);

}  // namespace assay::reference
