#pragma once

#include <memory>
#include <string_view>

#include "engine/backend/runtime.h"
#include "engine/graph/inference.h"
#include "engine/session/options.h"

namespace assay {

// A model's metadata may hold SessionOptions::placement_seed under this key, so that a saved case keeps its placement.
inline constexpr std::string_view placement_seed_key = "ai.assay.placement_seed";

// The engine with these backends, as something that the harness can test.
std::unique_ptr<Runtime> make_engine_runtime(Backends backends, Evaluator evaluate, const SessionOptions& options);

}  // namespace assay
