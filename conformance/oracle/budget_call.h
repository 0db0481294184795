#pragma once

#include <bitset>
#include <vector>

#include "backends/reference/conventions.h"
#include "conformance/oracle/expected.h"
#include "conformance/oracle/lower_precision.h"
#include "engine/op/node.h"

namespace assay {

using ConventionSet = std::bitset<reference::conventions.size()>;

// What one node's evaluation may lean on.
struct NodeAssumptions {
  ConventionSet alternatives;  // The conventions on which to take the accepted alternative.
  bool feeds_other_layers = false;
  // For each output, whether the graph shows it; and if so, what the backend gave. Without that, the reference's own.
  std::vector<bool> exposed;
  std::vector<const Tensor*> observed;
  const LowerPrecision* lower_precision = nullptr;
};

struct NodeExpectation {
  std::vector<Expected> outputs;
  ConventionSet consulted;
  bool used_observation = false;
};

// Runs the reference's kernel for one node over Budget. `inputs` is null where the node's input is absent.
NodeExpectation expect_node(const Node& node, const std::vector<const Expected*>& inputs,
                            const NodeAssumptions& assumptions);

}  // namespace assay
