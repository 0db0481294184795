#pragma once

#include <functional>

#include "conformance/case/case.h"
#include "conformance/case/drawn_inputs.h"

namespace assay {

// Whether something other than the reference, such as the backend under test, runs the model on these inputs.
using RunsOn = std::function<bool(const Tensors& inputs)>;

// Two data sets for a model that comes with none, or one if they would be equal. Extents are tried for its open
// dimensions until the reference accepts them, or if it lacks an operator, until `runs_on` does. The second set is
// larger if the model takes that, so that one prepared model meets two shapes.
// BadInput as for make_inputs().
std::vector<DataSet> draw_data(const Model& model, const InputChoices& choices, uint64_t seed,
                               const RunsOn& runs_on = nullptr);

// One data set at these extents. None if the reference cannot tell that the model takes them.
std::optional<DataSet> draw_data_at(const Model& model, const InputChoices& choices, const Extents& extents,
                                    uint64_t seed);

}  // namespace assay
