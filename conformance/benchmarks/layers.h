#pragma once

#include "conformance/benchmarks/workload.h"

namespace assay::benchmarks {

struct LayerBenchmark {
  std::string name;
  std::function<Workload()> make;
};

// Single layers in f32, at the sizes of docs/performance.md.
std::vector<LayerBenchmark> layer_benchmarks();

// Uniform in [-bound, bound]. A device may work faster on zeros than on real data.
Tensor noise(const Shape& shape, uint64_t seed, double bound = 1);

}  // namespace assay::benchmarks
