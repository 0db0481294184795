#pragma once

#include <set>

#include "conformance/case/features.h"
#include "conformance/triage/shrink/repair.h"

namespace assay::shrink {

// A trait that a case has, and how much of it.
struct HeldTrait {
  Trait trait;
  // A decisive trait tells one cause from another. The rest, such as a small extent, mostly just let a fault show.
  bool is_decisive = false;
  int64_t amount = 1;
};

// One step to a simpler case. If that passes, the failure needs the trait which the step takes away.
struct Variation {
  std::optional<HeldTrait> removes;  // None if the step changes many things, or nothing of note.
  std::string change;                // Completes "passes if".
  // Edits a copy of the case that the variation was listed for. The result need not be valid.
  Edit apply;
  Repairs repairs;
  bool omits = false;  // It leaves out an attribute or an input.

  bool is_decisive() const { return removes && removes->is_decisive; }
};
using Variations = std::vector<Variation>;

// Each kind is listed with the boldest steps first. Together they are also the list of a case's traits.
Variations opset_variations(const Case& source);
Variations output_variations(const Case& source);
Variations type_variations(const Case& source);
Variations operand_variations(const Case& source);
Variations attribute_variations(const Case& source);
Variations binding_variations(const Case& source);
Variations value_variations(const Case& source);
Variations sign_variations(const Case& source);
Variations extent_variations(const Case& source);
Variations rank_variations(const Case& source);
Variations element_variations(const Case& source);
Variations naming_variations(const Case& source);
// These three take no trait away. The first joins a node's readers to its input or to its twin, where the cutting of an
// edge would break a pattern. The second puts a computed operand first.
Variations bypass_variations(const Case& source);
Variations order_variations(const Case& source);
// A rewrite may need some node before or after its pattern, whichever that is. Here a stand-in takes its place.
Variations stand_in_variations(const Case& source);
// The body of a loop hands on its inputs, and loses the nodes that nothing needs then.
Variations subgraph_variations(const Case& source);
// For a node with two operands.
Variation operand_swap(const Case& source, size_t node);
// Subgraphs declare their shapes, which an edit of `source` may have outdated. If so, this leaves them open and returns
// true. Both cases are valid.
bool open_outdated_subgraphs(Case& edited, const Case& source);

// What those steps lower, for Complexity.
bool has_swapped_operands(const Case& source, const Model::Node& node);
int64_t type_complexity(DType dtype);
int64_t attribute_complexity(const Model::Node& node);
// How many numbers are in each class, from NaN to inexact; then how many digits they have.
Ints value_complexity(const Case& source);

// These three kinds describe a failure, and are never taken to shrink it. Here an operand that a runtime might treat
// apart becomes a constant.
Variations constant_variations(const Case& source);
// Here every number is rounded to a whole one.
Variations fraction_variations(const Case& source);
// Here every i8 becomes the u8 that is 128 higher, so quantized numbers with a zero point keep their meaning.
Variations signedness_variations(const Case& source);
// Steps the other way, each of which makes one axis about `factor` times as long, or else one longer.
Variations enlargements(const Case& source, int64_t factor, int64_t most_elements);

// The case after one step and its repairs. None if that is not valid, or has a tensor of over `most_elements`.
std::optional<Case> varied(const Case& source, const Variation& variation, int64_t most_elements);

// The element types of its data, without those of indices and shapes.
std::set<DType> data_types(const Case& source);
// With the same numbers in another type. None if that cannot hold them, or the result is not valid.
std::optional<Case> in_type(const Case& source, DType from, DType to);
// Each valid way to make one axis, or one scalar, about `factor` times as long.
std::vector<Case> grown(const Case& source, int64_t factor, int64_t most_elements);
// As large as it can be with at most `elements` in a tensor and `extent` along an input's axis. None if it cannot be.
std::optional<Case> cut_down(Case source, int64_t elements, int64_t extent, int64_t most_elements);

}  // namespace assay::shrink
