#include <benchmark/benchmark.h>

#include "backends/reference/reference.h"
#include "engine/graph/builder.h"
#include "engine/ops/conv.h"
#include "engine/ops/elementwise.h"
#include "engine/ops/lstm.h"
#include "engine/session/session.h"

// Compile time against graph size. Each benchmark ends with its fit to a straight line: the time per layer or step,
// and the residual.
namespace assay {
namespace {

void time_compilation(benchmark::State& state, const Graph& graph, const TensorType& input,
                      const SessionOptions& options) {
  const std::vector<Tensor> inputs{Tensor(input)};
  for ([[maybe_unused]] auto iteration : state) {
    Session(graph, {reference::make_backend()}, reference::evaluate, options).compile(inputs);
  }
  state.SetComplexityN(state.range());
}

// Blocks of four layers that give fusion and layout inference work, and all read one constant.
void compile_residual_chain(benchmark::State& state) {
  const TensorType image{DType::f32, {1, 2, 3, 3}};
  Graph graph;
  GraphBuilder builder(graph);
  const OutputSlot weights = builder.constant(Tensor({DType::f32, {2, 2, 1, 1}}));
  OutputSlot last = builder.input("x", image);
  for (int64_t layers = 0; layers < state.range(); layers += 4) {
    const OutputSlot branch = builder.add(ops::Unary{}, {builder.add(ops::Conv{}, {last, weights})});
    last = builder.add(ops::Unary{}, {builder.add(ops::add, {last, branch})});
  }
  builder.output("y", last);
  time_compilation(state, graph, image, {.layout = Layout::channels_last});
}

void compile_unrolled_lstm(benchmark::State& state) {
  const TensorType sequence{DType::f32, {state.range(), 1, 2}};
  Graph graph;
  GraphBuilder builder(graph);
  const OutputSlot weights = builder.constant(Tensor({DType::f32, {1, 8, 2}}));
  builder.output("y", builder.add(ops::LSTM{}, {builder.input("x", sequence), weights, weights}));
  time_compilation(state, graph, sequence, {.lstm = SessionOptions::Lstm::lowered});
}

BENCHMARK(compile_residual_chain)
    ->RangeMultiplier(10)
    ->Range(100, 100'000)
    ->Unit(benchmark::kMillisecond)
    ->Complexity(benchmark::oN);
BENCHMARK(compile_unrolled_lstm)
    ->RangeMultiplier(10)
    ->Range(10, 10'000)
    ->Unit(benchmark::kMillisecond)
    ->Complexity(benchmark::oN);

}  // namespace
}  // namespace assay
