#pragma once

#include <span>

#include "conformance/oracle/budget_call.h"
#include "engine/graph/graph.h"

namespace assay {

struct Assumptions {
  uint64_t noise_seed = 0;
  ConventionSet alternatives;
  // The backend's outputs, of the right types, for recurrent layers to be checked step by step.
  std::span<const Tensor> observed;
  bool steps_from_outputs = true;  // Otherwise recurrent layers keep their states unrounded.
  const LowerPrecision* lower_precision = nullptr;
};

struct Expectation {
  std::vector<Expected> outputs;
  ConventionSet consulted;        // The conventions that had a bearing on it.
  bool used_observation = false;  // Then it holds for one backend only.
};

// Evaluates a typed graph as it stands, with no pass, and a custom layer by its reference.
// InvalidGraph if a value breaks a rule.
Expectation expect(const Graph& graph, std::span<const Tensor> inputs, const Assumptions& assumptions = {});

}  // namespace assay
