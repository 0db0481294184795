#include "engine/session/program.h"

#include <chrono>
#include <utility>

#include "engine/graph/order.h"
#include "engine/ops/boundary.h"

namespace assay {

Program::Program(const Graph& graph, const Backends& backends, const TensorFactories& factories,
                 const SessionOptions& options)
    : order_(topological_order(graph)), store_(graph, order_, factories, options) {
  for (const LayerId id : order_) {
    const Layer& layer = graph.layer(id);
    if (layer.op.is<ops::Input>()) {
      inputs_.push_back(store_.find({id, 0}));
    } else if (layer.op.is<ops::Output>()) {
      if (const std::optional<Tensor>& constant = graph.tensor(layer.source(0)).value) {
        outputs_.emplace_back(*constant);
      } else {
        outputs_.emplace_back(store_.find(layer.source(0)));
      }
    } else if (!layer.op.is<ops::Constant>()) {
      steps_.emplace_back(graph, layer, layer.backend ? backends.at(*layer.backend).get() : nullptr, store_);
    }
  }
}

std::vector<Tensor> Program::run(std::span<const Tensor> inputs, std::byte poison) {
  write_inputs(inputs, poison);
  run_steps(1, poison);

  std::vector<Tensor> outputs;
  for (const auto& output : outputs_) {
    const auto* constant = std::get_if<Tensor>(&output);
    outputs.push_back(constant != nullptr ? *constant : std::get<const Region*>(output)->read());
  }
  return outputs;
}

void Program::run_steps(int64_t times, std::byte poison) {
  for (int64_t run = 0; run < times; ++run) {
    for (const Step& step : steps_) {
      hand_over(step.backend());
      step.run(poison);
    }
  }
  hand_over(nullptr);
}

std::vector<Primitive> Program::time(std::span<const Tensor> inputs, std::byte poison) {
  using Clock = std::chrono::steady_clock;
  write_inputs(inputs, poison);
  std::vector<Primitive> primitives;
  for (const Step& step : steps_) {
    const Clock::time_point start = Clock::now();
    hand_over(step.backend());
    step.run(poison);
    hand_over(nullptr);
    const std::chrono::duration<double> taken = Clock::now() - start;
    primitives.emplace_back(step.primitive()).seconds = taken.count();
  }
  return primitives;
}

void Program::write_inputs(std::span<const Tensor> inputs, std::byte poison) {
  hand_over(nullptr);  // A run that threw may have left kernels behind.
  store_.begin_run(poison);
  for (size_t i = 0; i < inputs.size(); ++i) inputs_[i]->write(inputs[i], poison);
}

void Program::hand_over(Backend* next) {
  Backend* previous = std::exchange(working_, next);
  if (previous != nullptr && previous != next) previous->finish();
}

}  // namespace assay
