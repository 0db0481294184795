#pragma once

#include <span>
#include <variant>
#include <vector>

#include "engine/session/step.h"

namespace assay {

// The kernels and the memory of a graph that has been through the passes. The backends must outlive it.
class Program {
 public:
  Program(const Graph& graph, const Backends& backends, const TensorFactories& factories,
          const SessionOptions& options);

  // The inputs must have the graph's types.
  std::vector<Tensor> run(std::span<const Tensor> inputs, std::byte poison);
  // On what the tensors hold. Returns when the kernels have ended.
  void run_steps(int64_t times, std::byte poison);
  // Runs, and waits for each step so as to time it.
  std::vector<Primitive> time(std::span<const Tensor> inputs, std::byte poison);

  const std::vector<Step>& steps() const { return steps_; }
  size_t intermediate_bytes() const { return store_.intermediate_bytes(); }

 private:
  void write_inputs(std::span<const Tensor> inputs, std::byte poison);
  // Lets the backend that has been working finish, unless it is `next`.
  void hand_over(Backend* next);

  std::vector<LayerId> order_;
  TensorStore store_;
  std::vector<const Region*> inputs_;
  std::vector<Step> steps_;
  std::vector<std::variant<const Region*, Tensor>> outputs_;
  Backend* working_ = nullptr;
};

}  // namespace assay
