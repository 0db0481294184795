#pragma once

#include <vector>

#include "conformance/oracle/expected.h"
#include "engine/op/node.h"

namespace assay {

// An optimiser may fold what a later layer adds into a dot product's first term, and every partial sum then rounds at
// that size. This widens `output` by as much, and sets its `open_terms`. The node's arithmetic must be assumed.
void allow_for_fusion(const Node& node, const std::vector<const Expected*>& inputs, Expected& output);

// (3 * x) @ w may become 3 * (x @ w), which rounds once more even where 3 * x is exact. So many further roundings
// each term of the node's dot products may get.
double roundings_by_moved_factors(const Node& node, const std::vector<const Expected*>& inputs);

}  // namespace assay
