#pragma once

#include "engine/graph/inference.h"
#include "engine/ops/control_flow.h"

namespace assay {

// The operator with the trace that it has on these inputs. `value_of` is asked only for the inputs that the trace
// depends on. A subgraph is validated as far as it runs: InvalidLayer may name a rule of a layer inside it.
ops::ControlFlow traced(ops::ControlFlow op, const Operands& inputs, const std::string& label,
                        const std::function<Tensor(size_t input)>& value_of, const Evaluator& evaluate);

}  // namespace assay
