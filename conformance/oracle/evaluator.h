#pragma once

#include <functional>
#include <map>
#include <span>

#include "conformance/oracle/budget_call.h"
#include "engine/graph/graph.h"

namespace assay {

struct Assumptions {
  // Without budgets the reference only computes values.
  bool with_budgets = true;
  // More layers may yet be added, so every output counts as read by one.
  bool graph_may_grow = false;
  uint64_t noise_seed = 0;
  ConventionSet alternatives;
  WayOfComputing way;
  // Run as some sloppy backend might: each layer's results stray at random, and then count as exact. See spread.h.
  bool strays = false;
  // The backend's outputs, one for each of the graph's, for recurrent layers to be checked step by step.
  std::span<const Tensor> observed;
  bool steps_from_outputs = true;  // Otherwise recurrent layers keep their states unrounded.
  const LowerPrecision* lower_precision = nullptr;
};

struct Expectation {
  std::vector<Expected> outputs;
  ConventionSet consulted;                     // The conventions that had a bearing on it.
  bool used_observation = false;               // Then it holds for one backend only.
  std::optional<std::string> undefined_layer;  // The label of one whose result ONNX leaves open for these inputs.
  bool has_close_call = false;                 // A right backend may take another branch, or select other elements.
};

// Runs a graph on the reference's kernels, layer by layer and with no pass. It serves the oracle, the growth of
// generated graphs, the cutting of subgraphs and the walk over a model's layers.
// Each layer's types are inferred from the values that reach it, so they may differ from those that the graph holds.
// Only a custom layer must have been typed beforehand. A layer that breaks a rule throws InvalidGraph.
class GraphEvaluator {
 public:
  using Visitor = std::function<void(OutputSlot, const Expected&)>;

  // The graph must outlive it.
  GraphEvaluator(const Graph& graph, const Assumptions& assumptions);

  // The whole graph. `visit` sees every tensor as it is made, and each is freed after its last reader.
  Expectation run(std::span<const Tensor> inputs, const Visitor& visit = nullptr) &&;

  // Or one step at a time, for a graph that grows. These keep every tensor.
  void give(LayerId input, const Tensor& values);
  // Any layer but an input or an output. Its sources must be done.
  void evaluate(const Layer& layer);
  const Expected& at(OutputSlot slot) const { return tensors_.at(slot); }
  void forget_from(LayerId first) { tensors_.erase(tensors_.lower_bound({first, 0}), tensors_.end()); }

 private:
  using Inputs = std::vector<const Expected*>;

  Node infer(const Layer& layer, const Operator& op, const Inputs& inputs) const;
  NodeAssumptions assumptions_for(const Layer& layer, const Node& node) const;
  std::vector<Expected> evaluate_custom(const Layer& layer, const Inputs& inputs) const;
  std::vector<Expected> evaluate_operator(const Layer& layer, Inputs inputs);

  const Graph& graph_;
  Assumptions assumptions_;
  std::map<LayerId, size_t> output_index_;
  bool gives_up_when_vacuous_ = false;
  std::map<OutputSlot, Expected> tensors_;
  Expectation result_;
};

// Evaluates a typed graph, a custom layer by its reference, and control flow by its trace. An alternative of a
// convention may change the outputs' shapes, or make a later layer invalid.
Expectation expect(const Graph& graph, std::span<const Tensor> inputs, const Assumptions& assumptions = {});

}  // namespace assay
