#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace assay::benchmarks {

// Work whose kernels are built and whose tensors are in place.
struct Prepared {
  std::function<void(int64_t)> run;  // That many times, and waits for the end.
  std::string implementation;
};

// Registers a benchmark of the wall-clock time of one run, when many follow each other. `prepare` is called only if the
// benchmark is selected, and what it throws becomes the benchmark's error.
void add_benchmark(const std::string& name, std::function<Prepared()> prepare);

// Frees the last benchmark's work. Returns whether none has failed.
bool finish_benchmarks();

}  // namespace assay::benchmarks
