#include "conformance/benchmarks/layers.h"

#include <cmath>

#include "conformance/case/random.h"
#include "engine/graph/builder.h"
#include "engine/ops/catalog.h"
#include "engine/ops/join.h"
#include "engine/ops/lstm.h"
#include "engine/ops/matmul.h"
#include "engine/ops/space_batch.h"
#include "engine/ops/transpose.h"

namespace assay::benchmarks {
namespace {

OutputSlot feed(Workload& workload, Tensor values) {
  workload.inputs.push_back(std::move(values));
  return GraphBuilder(workload.graph).input(text("x{}", workload.inputs.size() - 1), workload.inputs.back().type());
}

LayerBenchmark layer(std::string name, const Operator& op, const std::vector<Shape>& shapes) {
  return {std::move(name), [=] {
            Workload workload;
            GraphBuilder::Slots inputs;
            for (const Shape& shape : shapes) inputs.push_back(feed(workload, noise(shape, inputs.size())));
            GraphBuilder builder(workload.graph);
            builder.output("y", builder.add(op, inputs));
            return workload;
          }};
}

// Forward, with as many inputs as hidden units, and constant weights at the scale that PyTorch starts from.
// Ragged lengths are spread evenly over the upper half of the steps.
Workload lstm(int64_t batch, int64_t hidden, bool is_ragged) {
  constexpr int64_t steps = 100;
  Workload workload;
  GraphBuilder builder(workload.graph);
  const double bound = 1 / std::sqrt(static_cast<double>(hidden));
  GraphBuilder::Slots inputs{feed(workload, noise({steps, batch, hidden}, 0))};
  for (const Shape& shape : {Shape{1, 4 * hidden, hidden}, Shape{1, 4 * hidden, hidden}, Shape{1, 8 * hidden}}) {
    inputs.push_back(builder.constant(noise(shape, inputs.size(), bound)));
  }
  if (is_ragged) {
    Ints lengths(batch);
    for (int64_t i = 0; i < batch; ++i) lengths[i * 7 % batch] = steps - steps * (2 * i + 1) / (4 * batch);
    inputs.push_back(feed(workload, Tensor::of_integers({DType::i32, {batch}}, lengths)));
  }
  const GraphBuilder::Slots outputs = builder.add_multi(ops::LSTM{.hidden_size = hidden}, inputs);
  for (size_t i = 0; i < outputs.size(); ++i) builder.output(text("y{}", i), outputs[i]);
  return workload;
}

}  // namespace

std::vector<LayerBenchmark> layer_benchmarks() {
  const std::vector<Shape> four(4, {16, 1024, 1024});
  // Each of those that only move elements reads 256 MiB.
  std::vector<LayerBenchmark> all{
      layer("SpaceToBatchNd/nhwc", ops::SpaceToBatchNd{{2, 2}, {}, Layout::channels_last}, {{8, 256, 256, 128}}),
      layer("SpaceToBatchNd/nchw", ops::SpaceToBatchNd{{2, 2}, {}, Layout::channels_first}, {{8, 128, 256, 256}}),
      layer("Stack/first", ops::Stack{0}, four),
      layer("Stack/last", ops::Stack{-1}, four),
      layer("Transpose/matrix", ops::Transpose{{1, 0}}, {{8192, 8192}}),
      layer("Transpose/nchw_to_nhwc", ops::Transpose{{0, 2, 3, 1}}, {{8, 128, 256, 256}}),
      layer("MatMul/1024", ops::MatMul{}, {{1024, 1024}, {1024, 1024}}),
      layer("MatMul/4096", ops::MatMul{}, {{4096, 4096}, {4096, 4096}}),
      layer("Attention", *find_operator_by_key("Attention"), std::vector<Shape>(3, {8, 16, 1024, 64}))};
  for (const auto& [batch, hidden] : {std::pair<int64_t, int64_t>{1, 256}, {32, 256}, {64, 1024}}) {
    for (const bool is_ragged : {false, true}) {
      all.push_back({text("LSTM/{}x{}/{}", batch, hidden, is_ragged ? "ragged" : "static"),
                     [=] { return lstm(batch, hidden, is_ragged); }});
    }
  }
  return all;
}

Tensor noise(const Shape& shape, uint64_t seed, double bound) {
  Random random(seed);
  std::vector<float> values(element_count(shape));
  for (float& value : values) value = static_cast<float>((2 * random.unit() - 1) * bound);
  return {{DType::f32, shape}, std::as_bytes(std::span(values))};
}

}  // namespace assay::benchmarks
