#pragma once

#include <string>
#include <vector>

#include "engine/graph/graph.h"

namespace assay {

// A layer of the compiled graph that does work.
struct Primitive {
  LayerId origin;  // The user's layer.
  std::string label;
  std::string backend;  // Empty if the engine runs it itself, as it does copies.
  std::string implementation;
  double seconds = 0;
};

struct ProfileRow {
  LayerId layer;
  std::string label;
  std::vector<Primitive> primitives;  // None if the passes have folded, fused or removed the layer.

  double seconds() const;
  // Those of its primitives, each once.
  std::string implementation() const;
};

// A row for each of the user's layers but inputs, outputs and constants, in the order of the graph.
using Profile = std::vector<ProfileRow>;
Profile group_by_layer(const Graph& source, const std::vector<Primitive>& primitives);

}  // namespace assay
