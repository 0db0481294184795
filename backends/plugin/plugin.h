#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/backend/runtime.h"
#include "engine/graph/inference.h"

namespace assay::plugin {

// Loads a shared library that follows assay_plugin.h, for the life of the process. BadInput says why it cannot.
// A bare file name is looked for in the current folder, then where the system keeps libraries.
// `evaluate` computes the tensors that decide shapes.
std::unique_ptr<Runtime> load(const std::string& library, const std::map<std::string, std::string>& options,
                              Evaluator evaluate);

}  // namespace assay::plugin
