#pragma once

#include <functional>
#include <vector>

#include "engine/model/model.h"

// Model-local functions.
namespace assay {

// Null if the node calls none of them.
const Model::Function* find_function(const std::vector<Model::Function>& functions, const Model::Node& call);

// Replaces every call, however deep, by the function's nodes, except those for which `keeps` holds.
// InvalidGraph for a call that does not fit its function or never ends; PastLimit for too many or too deep.
Model inline_functions(Model model, const std::function<bool(const Model::Node&)>& keeps = nullptr);

}  // namespace assay
