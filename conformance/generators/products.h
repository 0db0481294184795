#pragma once

#include "conformance/generators/sketch.h"

namespace assay {

// The values of a linear operator's inputs, in one of the styles that each expose another kind of fault.
class ProductValues {
 public:
  explicit ProductValues(Sketch& sketch);

  // `depth` is the number of products in each sum.
  Values data(int64_t depth) const;
  Values weights(int64_t depth) const;
  Values bias(int64_t depth) const;

 private:
  enum class Style {
    signed_terms,  // Full mantissas show a lowered precision.
    after_relu,
    same_sign,       // A narrow accumulator drifts.
    exact_integers,  // The result is exact, so one dropped term shows in a sum of any length.
  };

  Style style_;
  DType dtype_;
};

}  // namespace assay
