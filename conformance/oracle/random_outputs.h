#pragma once

#include "conformance/case/case.h"
#include "engine/graph/graph.h"
#include "engine/model/partial.h"

namespace assay {

// For each output of the case's model, whether it may depend on a random draw. The engine may be unable to read
// the model, so the operators that draw are known here by name.
std::vector<bool> find_random_outputs(const PartialModel& model, const Case& stored);

bool draws_at_random(const Graph& graph);
// The label of a layer whose random draws other layers read, and no output shows. Nothing after it can be judged.
std::optional<std::string> find_hidden_draws(const Graph& graph);

}  // namespace assay
