#include "conformance/benchmarks/timing.h"

#include <benchmark/benchmark.h>

namespace assay::benchmarks {
namespace {

// Google Benchmark enters a benchmark many times, so the latest one's work is kept.
struct Latest {
  std::string name;
  Prepared work;
  bool any_failed = false;
};

Latest& latest() {
  static Latest kept;
  return kept;
}

void measure(benchmark::State& state, const std::string& name, const std::function<Prepared()>& prepare) {
  Prepared& work = latest().work;
  try {
    if (latest().name != name) {
      work = {};  // So that two never hold memory at once.
      work = prepare();
      work.run(1);
      latest().name = name;
    }
    while (state.KeepRunningBatch(state.max_iterations)) work.run(state.max_iterations);
    state.SetLabel(work.implementation);
  } catch (const std::exception& error) {
    latest() = {.any_failed = true};
    state.SkipWithError(error.what());
  }
}

}  // namespace

void add_benchmark(const std::string& name, std::function<Prepared()> prepare) {
  const auto body = [name, prepare = std::move(prepare)](benchmark::State& state) { measure(state, name, prepare); };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns what it registers.
  benchmark::RegisterBenchmark(name.c_str(), body)->UseRealTime()->Unit(benchmark::kMicrosecond);
}

bool finish_benchmarks() {
  latest().work = {};
  return !latest().any_failed;
}

}  // namespace assay::benchmarks
