#pragma once

#include "engine/graph/graph.h"

namespace assay {

// Erases the layers that no output depends on. Inputs stay, since callers pass them by position.
void remove_dead_layers(Graph& graph);

}  // namespace assay
