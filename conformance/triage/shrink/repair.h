#pragma once

#include <functional>

#include "conformance/case/case.h"
#include "engine/graph/graph.h"

// Most edits of a case break a rule of some operator. This finds the further edits that make it valid again.
namespace assay::shrink {

using Edit = std::function<void(Case&)>;
// Lists the edits that may repair a broken case. None of them makes a tensor of over `most_elements`.
using Remedies = std::function<std::vector<Edit>(const Case& broken, int64_t most_elements)>;

struct Repairs {
  Remedies remedies;      // If there is none, nothing is repaired.
  bool may_grow = false;  // A tensor may get a larger shape that a rule asks for, and not only a smaller one.
};

// For a case that is invalid on purpose, "valid" below means that it still breaks its rule.
bool is_marked_invalid(const Case& source);

// The elements of the largest tensor that a layer reads, or that is an output.
int64_t largest_tensor(const Graph& typed);

// The case as it is if it is valid. Otherwise after a few edits that together make it valid: the remedies, and giving a
// tensor the shape that a broken rule expects. None if there are no such edits.
// A case with a tensor of over `most_elements` counts as invalid. The outputs of `edited` must be undeclared, and those
// of the result are declared.
std::optional<Case> repaired(Case edited, const Repairs& repairs, int64_t most_elements);

}  // namespace assay::shrink
