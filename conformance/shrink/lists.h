#pragma once

#include "conformance/specimen/specimen.h"

// The integers that decide a specimen's shapes, and how to keep them in agreement without knowing any operator.
namespace assay::shrink {

struct IntegerList {
  enum class Kind {
    extents,    // A leaf's shape.
    values,     // A leaf that decides a shape.
    attribute,  // One integer, or a list of them.
  };
  Kind kind;
  size_t owner;  // The index of the leaf or node.
  NodePort port;

  Ints read(const Specimen& specimen) const;
  // A tensor that gets smaller keeps its first elements, or with `keeps_end` its last.
  void write(Specimen& specimen, const Ints& entries, bool keeps_end = false) const;
  // Of extents, the axes. Of a leaf's values, the rows.
  void erase(Specimen& specimen, const Ints& positions) const;
  size_t length(const Specimen& specimen) const;
  bool holds_axes() const;
};
std::vector<IntegerList> integer_lists(const Specimen& specimen);

// Whether the attribute is one of ONNX's numbers for element types.
bool names_a_type(std::string_view attribute);

// What else may have to change when one integer goes from `from` to `to`: those equal to it, its multiples, sums that
// hold it, and indices that it bounds.
std::vector<Edit> edits_that_follow(const Specimen& specimen, int64_t from, int64_t to, bool keeps_end = false);

// Searches for a few of the remedies that together make the specimen valid, and leaves it alone if there are none.
// It also gives a leaf the shape that a validator says it expects, which only with `may_grow` can be a larger one.
void mend(Specimen& specimen, const std::vector<Edit>& remedies, bool may_grow = false);

}  // namespace assay::shrink
