#pragma once

#include <bitset>
#include <vector>

#include "backends/reference/conventions.h"
#include "conformance/oracle/expected.h"
#include "conformance/oracle/lower_precision.h"
#include "conformance/oracle/way_of_computing.h"
#include "engine/op/node.h"

namespace assay {

using ConventionSet = std::bitset<reference::conventions.size()>;

// What one node's evaluation may lean on.
struct NodeAssumptions {
  ConventionSet alternatives;  // The conventions on which to take the accepted alternative.
  WayOfComputing way;
  bool feeds_other_layers = false;
  bool keeps_lanes = true;
  // For each output, whether the graph shows it; and if so, what the backend gave. Without that, the reference's own.
  std::vector<bool> exposed;
  std::vector<const Tensor*> observed;
  const LowerPrecision* lower_precision = nullptr;
};

struct NodeExpectation {
  std::vector<Expected> outputs;
  ConventionSet consulted;
  bool used_observation = false;
  bool is_undefined = false;  // ONNX leaves its result on these very integers open, as for a quotient by zero.
};

// Runs the reference's kernel for one node over Budget, or its operator's expansion if it has no kernel.
// `inputs` is null where the node's input is absent.
NodeExpectation expect_node(const Node& node, const std::vector<const Expected*>& inputs,
                            const NodeAssumptions& assumptions);

}  // namespace assay
