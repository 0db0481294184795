#pragma once

#include <memory>
#include <vector>

#include "engine/backend/backend.h"

namespace assay::reference {

// Plain loops in double, for every operator, attribute and element type.
std::shared_ptr<Backend> make_backend();

// The Evaluator that sessions fold constants with.
std::vector<Tensor> evaluate(const Node& node);
// The same on given values: one tensor for each of the node's inputs, whether it is there or not.
std::vector<Tensor> compute(const Node& node, std::vector<Tensor> values);

}  // namespace assay::reference
