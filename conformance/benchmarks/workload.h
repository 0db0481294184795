#pragma once

#include <filesystem>

#include "backends/worker/builtin.h"
#include "conformance/benchmarks/timing.h"
#include "conformance/case/case.h"
#include "engine/graph/graph.h"

namespace assay::benchmarks {

struct Workload {
  Graph graph;
  Tensors inputs;
};

// With the inputs that `assay run` would draw.
Workload model_workload(const std::filesystem::path& file, const Backends& backends);

// Writes model.onnx and input_N.npy, for a peer to run.
void save(const Workload& workload, const std::filesystem::path& folder);

Prepared prepare(Workload workload, const OpenBackends& opened);

}  // namespace assay::benchmarks
