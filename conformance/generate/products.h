#pragma once

#include "conformance/generate/layer_builder.h"

namespace assay {

// Terms that a 16-bit type adds up exactly, `count` at a time.
Values exact_16_bit_terms(DType dtype, int64_t count);

// The values of a linear operator's inputs, in one of the styles that each expose another kind of fault.
class ProductValues {
 public:
  explicit ProductValues(LayerBuilder& layer_builder);

  // `depth` is the number of products in each sum.
  Values data(int64_t depth) const;
  Values weights(int64_t depth) const;
  Values bias(int64_t depth) const;

 private:
  enum class Style {
    signed_terms,  // Full mantissas show a lowered precision.
    after_relu,
    same_sign,         // A narrow accumulator drifts.
    exact_integers,    // The result is exact, so one dropped term shows in a sum of any length.
    exact_in_16_bits,  // So is every partial sum in a 16-bit type, so it shows at the grade native16 too.
  };

  Style style_;
  DType dtype_;
};

}  // namespace assay
