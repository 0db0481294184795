#pragma once

#include <map>
#include <string>

#include "engine/graph/inference.h"
#include "engine/ops/custom.h"

namespace assay {

// The layer with its `outputs` and `body` for these inputs. `symbols` are those that the graph's inputs have bound.
// Unsupported if neither a reference nor a declaration gives the types.
ops::Custom typed_custom(ops::Custom op, const Operands& inputs, const Evaluator& evaluate,
                         const std::map<std::string, int64_t>& symbols = {});

}  // namespace assay
