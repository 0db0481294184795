#pragma once

#include <compare>

#include "conformance/case/case.h"

namespace assay::shrink {

// The one order of "simpler": the first member in which two cases differ decides. The shrinker takes a step only if it
// leads to a lower Complexity, so it cannot go round in circles. Names have no part in it.
struct Complexity {
  bool has_old_opset = false;  // Or functions or subgraphs, whose inlining may add nodes.
  int64_t nodes = 0;
  int64_t specific_nodes = 0;  // All but the stand-ins.
  int64_t inner_nodes = 0;     // Of subgraphs, without those that only hand a tensor on.
  int64_t outputs = 0;         // A node's second output counts as two, and so on.
  int64_t data_sets = 0;
  bool has_open_dimensions = false;
  int64_t operands = 0;
  int64_t shared_operands = 0;
  int64_t types = 0;             // The sum of type_complexity() over the given tensors.
  int64_t attributes = 0;        // The sum of attribute_complexity().
  int64_t swapped_operands = 0;  // Nodes that take a given tensor first, and a computed one second.
  int64_t unusual_bindings = 0;  // Data that is constant, and shapes that are not.
  int64_t empty_tensors = 0;
  int64_t negative_entries = 0;
  double elements = 0;               // Of the given tensors, where an extent of 0 counts as 1.
  int64_t list_entries = 0;          // Ranks, and the lengths of lists such as pads.
  std::vector<uint64_t> magnitudes;  // Of those entries, largest first.
  Ints values;                       // From value_complexity().

  auto operator<=>(const Complexity&) const = default;
};

// It needs no valid case.
Complexity complexity_of(const Case& source);

}  // namespace assay::shrink
