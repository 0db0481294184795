#pragma once

#include "conformance/case/ports.h"
#include "conformance/triage/shrink/repair.h"

// The integers that decide a case's shapes, and how to keep them in agreement without knowing any operator.
namespace assay::shrink {

struct IntegerList {
  enum class Kind {
    extents,    // The shape of an input or a constant.
    values,     // An input or a constant that decides a shape.
    attribute,  // One integer, or a list of them.
  };
  Kind kind;
  std::string tensor;  // For the first two kinds.
  size_t node = 0;     // For an attribute.
  NodePort port;

  Ints read(const Case& source) const;
  // A tensor that gets smaller keeps its first elements, or with `keeps_end` its last.
  void write(Case& edited, const Ints& entries, bool keeps_end = false) const;
  // Of extents, the axes. Of a tensor's values, the rows.
  void erase(Case& edited, const Ints& positions) const;
  size_t length(const Case& source) const;
  bool holds_axes() const { return kind != Kind::extents && names_axes(port.port.role); }
};
// An input whose shape differs between the data sets has none.
std::vector<IntegerList> integer_lists(const Case& source);

// At another shape of the same rank. It keeps its first elements, or its last, and repeats itself if it grows.
Tensor resized(Tensor tensor, const Shape& shape, bool keeps_end = false);
void resize_given(Case& edited, const std::string& name, const Shape& shape, bool keeps_end = false);

// What else may have to change when one integer goes from `from` to `to`. If an LSTM's hidden_size goes from 5 to 2,
// those are the other 5s, multiples such as the 20 rows of its weights, sums that hold a 5, and indices of up to 5.
Remedies follow_integer(int64_t from, int64_t to, bool keeps_end = false);

}  // namespace assay::shrink
