#pragma once

#include <map>
#include <span>
#include <vector>

#include "engine/passes/edges.h"
#include "engine/session/options.h"
#include "engine/session/region.h"

namespace assay {

// The memory of a compiled graph. Its regions keep their addresses.
class TensorStore {
 public:
  // The layers will run in `order`.
  TensorStore(const Graph& graph, std::span<const LayerId> order, const TensorFactories& factories,
              const SessionOptions& options);

  // Null for a constant, and for an optional output that nothing reads.
  const Region* find(OutputSlot slot) const;
  // The constant in memory that the backend can use, placed there on the first call.
  const Region& constant(const Graph& graph, OutputSlot slot, const Backend& backend);

  // Lays the run's poison around guarded constants.
  void begin_run(std::byte poison) const;
  size_t intermediate_bytes() const { return intermediate_bytes_; }

 private:
  Region place_constant(const Tensor& value, TensorFactory& factory);

  bool guard_;
  size_t intermediate_bytes_ = 0;
  std::map<OutputSlot, Region> regions_;
  std::map<std::pair<OutputSlot, const TensorFactory*>, Region> constants_;
  std::vector<std::pair<Region, Tensor>> guarded_constants_;
};

}  // namespace assay
