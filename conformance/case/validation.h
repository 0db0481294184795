#pragma once

#include "conformance/case/case.h"
#include "engine/graph/graph.h"

// What the engine's validators say of a case.
namespace assay {

// The model as a graph, typed for one data set. It throws as import_model() and infer_types() do.
Graph typed_graph(const Case& source, size_t set = 0);
TensorTypes output_types(const Graph& typed);

struct Violation {
  std::string rule;  // In full: "conv.group_divides".
  std::string message;
  bool is_in_data = false;       // Only a look at run-time values shows it, such as lengths and indices.
  std::optional<OpenRule> open;  // Set if ONNX does not impose the rule.
};

struct Examination {
  std::optional<Violation> violation;  // The first one that the validators meet.
  TensorTypes outputs;                 // Known unless the violation is in the model itself.
};

// Asks the validators about the first data set. It computes nothing but shapes, so a valid case may be far too large to
// run. Run-time values are checked where they come straight from an input or a constant.
// Throws Unsupported as import_model() does.
Examination examine(const Case& source);

}  // namespace assay
