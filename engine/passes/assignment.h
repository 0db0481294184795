#pragma once

#include <cstdint>
#include <optional>

#include "engine/backend/backend.h"
#include "engine/graph/graph.h"

namespace assay {

// No backend of the session takes this layer.
class RefusedLayer : public Unsupported {
 public:
  RefusedLayer(Why why, const std::string& message, std::string label)
      : Unsupported(why, message), label_(std::move(label)) {}
  const std::string& label() const { return label_; }

 private:
  std::string label_;
};

bool supports(const Backend& backend, const Node& node);
// False too if the graph leaves a backend nothing to run.
bool supports_all(const Backend& backend, const Graph& graph);

// Gives each layer that needs a backend and has none to the first that supports it, or with a seed to any that does.
// Unsupported lists every backend's reason; a sole backend's is passed on as it is.
void assign_backends(Graph& graph, const Backends& backends, std::optional<uint64_t> seed = std::nullopt);

}  // namespace assay
